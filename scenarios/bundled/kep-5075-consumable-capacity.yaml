apiVersion: gatematrix/v1
kind: Scenario
name: kep-5075-consumable-capacity
title: Several claims share one device's capacity
kep: 5075
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-scheduling/5075-dra-consumable-capacity/README.md
gate: DRAConsumableCapacity
kubernetes: ">=1.37"

matrix:
  apiserver: [off, on, disable, re-enable]

# Allocation is the scheduler's work and needs no driver. The pods are scheduled, but never start.
objects:
  class:
    apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: {name: "${ns}"}
    spec:
      selectors: [{cel: {expression: 'device.driver == "${ns}.test"'}}]
  slice:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: "${ns}-${phase}"}
    spec:
      driver: "${ns}.test"
      allNodes: true
      pool: {name: "pool-${phase}", generation: 1, resourceSliceCount: 1}
      devices:
        - name: link
          allowMultipleAllocations: true
          capacity: {bandwidth: {value: "10"}}
  template:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: share}
    spec:
      spec:
        devices:
          requests:
            - name: link
              exactly: {deviceClassName: "${ns}", capacity: {requests: {bandwidth: "4"}}}
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      resourceClaims: [{name: link, resourceClaimTemplateName: share}]
      containers:
        - name: main

checks:
  - name: a new device is shared, up to its capacity, only while the gate is on
    finally:
      - create: class
      - create: slice
      - expect: has(self.spec.devices[0].allowMultipleAllocations) == apiserver
        says: 'A new device ${has(self.spec.devices[0].allowMultipleAllocations) ? "keeps" : "loses"} allowMultipleAllocations.'
      - create: template
      - create: pod
      - create: pod
      - create: pod
      - list: {apiVersion: v1, kind: Pod}
      - expect: >-
          self.items.all(pod, condition(pod, "PodScheduled") != "") &&
          size(self.items.filter(pod, has(pod.spec.nodeName))) == (apiserver ? 2 : 1)
        within: 60s
        says: Of three pods that each ask for 4 of its 10 units, it serves ${size(self.items.filter(pod, has(pod.spec.nodeName)))}.

  - name: a stored device stays shareable
    if: first.apiserver
    setup:
      - create: slice
    each:
      - patch: {spec: {pool: {generation: "${phase + 2}"}}}
      - expect: self.spec.devices[0].allowMultipleAllocations
        says: A stored device accepts an update and keeps the field.
