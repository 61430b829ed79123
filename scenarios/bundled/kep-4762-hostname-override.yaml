apiVersion: gatematrix/v1
kind: Scenario
name: kep-4762-hostname-override
title: Any name as a pod's host name
kep: 4762
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-network/4762-allow-arbitrary-fqdn-as-pod-hostname/README.md
gate: HostnameOverride
kubernetes: ">=1.34"

matrix:
  apiserver: all
  kubelet: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      hostnameOverride: chosen.example.test
      containers: [{name: main}]

checks:
  - name: a running pod keeps the name that it started with
    if: first.apiserver
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    each:
      - expect: has(self.spec.hostnameOverride)
      - exec: [hostname]
      - expect: 'output.trim() == (first.kubelet ? "chosen.example.test" : self.metadata.name)'
        says: >-
          A running pod that started with ${output.trim() == "chosen.example.test" ? "the chosen" : "its default"} host name keeps it.

  - name: a new pod gets the name only while both gates are on
    finally:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - exec: [hostname]
      - expect: 'output.trim() == (apiserver && kubelet ? "chosen.example.test" : self.metadata.name)'
        says: >-
          A new pod ${has(self.spec.hostnameOverride) ? "keeps" : "loses"} the field, and gets ${output.trim() ==
          "chosen.example.test" ? "the chosen" : "its default"} host name.
