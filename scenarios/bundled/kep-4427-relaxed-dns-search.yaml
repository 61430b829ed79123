apiVersion: gatematrix/v1
kind: Scenario
name: kep-4427-relaxed-dns-search
title: Underscores and a lone dot in a pod's DNS search list
kep: 4427
source: https://github.com/kubernetes/enhancements/blob/6f81638a0cb170dcc8e023aa5116ed261e6b8ad7/keps/sig-network/4427-relaxed-dns-search-validation/README.md
gate: RelaxedDNSSearchValidation
kubernetes: ">=1.32 <1.34"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      dnsConfig: {searches: [_sip._tcp.example.test]}
      containers:
        - name: main

checks:
  - name: a new pod may search a name with an underscore only while the gate is on
    each:
      - create: pod
        rejected: "!apiserver"
        message: dnsConfig.searches
        says: 'A new pod that searches a name with an underscore is ${apiserver ? "accepted" : "rejected"}.'

  - name: a new pod may search the root only while the gate is on
    each:
      - create: pod
        with: {spec: {dnsConfig: {searches: ["."]}}}
        rejected: "!apiserver"
        message: dnsConfig.searches
        says: 'A new pod that searches the root is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored pod keeps its search list and can still be changed
    if: first.apiserver
    setup:
      - create: pod
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: self.spec.dnsConfig.searches == ["_sip._tcp.example.test"]
        says: A stored pod accepts an update and keeps its search list.
