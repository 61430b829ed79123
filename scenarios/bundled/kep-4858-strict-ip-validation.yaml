apiVersion: gatematrix/v1
kind: Scenario
name: kep-4858-strict-ip-validation
title: Ambiguous IP addresses and CIDRs are rejected
kep: 4858
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-network/4858-ip-cidr-validation/README.md
gate: StrictIPCIDRValidation
kubernetes: ">=1.33"

matrix:
  apiserver: all

objects:
  policy:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    spec:
      podSelector: {}
      ingress:
        - from: [{ipBlock: {cidr: 192.0.2.5/24}}]
  service:
    apiVersion: v1
    kind: Service
    spec:
      ports: [{port: 80}]
      externalIPs: [192.0.2.010]
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      hostAliases: [{ip: 192.0.2.010, hostnames: [old.test]}]
      containers:
        - name: main

# The gate tightens validation, so here it is enabling that puts stored objects at risk.
checks:
  - name: a CIDR with host bits is rejected only while the gate is on
    each:
      - create: policy
        rejected: apiserver
        message: must not have bits set beyond the prefix length
        says: 'A new NetworkPolicy with host bits in a CIDR is ${apiserver ? "rejected" : "accepted"}.'

  - name: an address with a leading zero is rejected only while the gate is on
    each:
      - create: pod
        rejected: apiserver
        message: must not have leading 0s
        says: 'A new pod with a leading zero in an address is ${apiserver ? "rejected" : "accepted"}.'
      - expect: warnings.exists(w, w.matches('hostAliases.*non-standard IP address.*use "192.0.2.10"'))
        says: The API server warns of that address, and names its standard form.

  - name: a stored address need not be mended, but no more may join it
    if: "!first.apiserver"
    setup:
      - create: service
    each:
      - patch: {spec: {ports: [{port: "${8080 + phase}"}]}}
        type: merge
      - patch: [{op: add, path: /spec/externalIPs/-, value: "192.0.2.02${phase}"}]
        type: json
        rejected: apiserver
        message: must not have leading 0s
        says: >-
          A stored Service with such an address accepts an update, and ${apiserver ? "rejects" : "accepts"} another such address.

known:
  - invariant: objects-stay-valid
    check: a CIDR with host bits is rejected only while the gate is on
    kubernetes: "<1.36"
    if: apiserver && !previous.apiserver
    message: ipBlock.cidr.*must not have bits set
    reason: The KEP spares unrelated updates, but a stored NetworkPolicy with such a CIDR rejects even a new label.
  - invariant: objects-stay-valid
    check: an address with a leading zero is rejected only while the gate is on
    if: apiserver && !previous.apiserver
    message: hostAliases.*must not have leading 0s
    reason: The KEP spares unrelated updates, but a stored pod with such a host alias rejects even a new label.
