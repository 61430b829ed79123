apiVersion: gatematrix/v1
kind: Scenario
name: kep-3015-prefer-same-node
title: PreferSameNode and PreferSameZone as a Service's traffic distribution
kep: 3015
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-network/3015-prefer-same-node/README.md
gate: PreferSameTrafficDistribution
kubernetes: ">=1.33"

matrix:
  apiserver: all

objects:
  service:
    apiVersion: v1
    kind: Service
    spec:
      ports: [{port: 80}]
      trafficDistribution: PreferSameNode
  slice:
    apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    addressType: IPv4
    endpoints:
      - addresses: [192.0.2.1]
        hints:
          forZones: [{name: here}]
          forNodes: [{name: "${node}"}]

checks:
  - name: a new Service may prefer the same node only while the gate is on
    each:
      - create: service
        rejected: "!apiserver"
        message: 'Unsupported value: "PreferSameNode"'
        says: 'A new Service that prefers the same node is ${apiserver ? "accepted" : "rejected"}.'

  - name: a new EndpointSlice keeps its node hints only while the gate is on
    each:
      - create: slice
      - expect: has(self.endpoints[0].hints.forNodes) == apiserver
        says: 'A new EndpointSlice ${has(self.endpoints[0].hints.forNodes) ? "keeps" : "loses"} its node hints.'

known:
  - invariant: objects-stay-valid
    check: a new Service may prefer the same node only while the gate is on
    if: previous.apiserver && !apiserver
    message: 'Unsupported value: "PreferSameNode"'
    reason: Validation ignores what the Service already holds, so every update is rejected until the value is removed.
