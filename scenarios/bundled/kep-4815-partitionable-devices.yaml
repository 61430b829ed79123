apiVersion: gatematrix/v1
kind: Scenario
name: kep-4815-partitionable-devices
title: Devices that are partitions of one piece of hardware
kep: 4815
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-scheduling/4815-dra-partitionable-devices/README.md
gate: DRAPartitionableDevices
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
  counters:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: "${ns}-counters"}
    spec:
      <<: &pool
        driver: "${ns}.test"
        allNodes: true
        pool: {name: cards, generation: 1, resourceSliceCount: 2}
      sharedCounters: [{name: card, counters: {memory: {value: 8Gi}}}]
  partitions:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: "${ns}-partitions"}
    spec:
      <<: *pool
      devices:
        - {name: whole, consumesCounters: [{counterSet: card, counters: {memory: {value: 8Gi}}}]}
        - {name: half, consumesCounters: [{counterSet: card, counters: {memory: {value: 4Gi}}}]}
  template:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: partition}
    spec:
      spec:
        devices:
          requests: [{name: card, exactly: {deviceClassName: "${ns}"}}]
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      resourceClaims: [{name: card, resourceClaimTemplateName: partition}]
      containers:
        - name: main

checks:
  - name: new partitions that overlap exclude each other only while the gate is on
    finally:
      - create: class
      - create: counters
      - create: partitions
      - expect: has(self.spec.devices[0].consumesCounters) == apiserver
        says: 'A new device ${has(self.spec.devices[0].consumesCounters) ? "keeps" : "loses"} its counters.'
      - create: template
      - create: pod
      - create: pod
      - list: {apiVersion: v1, kind: Pod}
      - expect: >-
          self.items.all(pod, condition(pod, "PodScheduled") != "") &&
          size(self.items.filter(pod, has(pod.spec.nodeName))) == (apiserver ? 1 : 2)
        within: 60s
        says: >-
          Of two partitions that overlap, ${self.items.all(pod, has(pod.spec.nodeName)) ? "both are" : "only one is"} allocated.

  - name: stored partitions keep their counters
    if: first.apiserver
    setup:
      - create: counters
      - create: partitions
    each:
      - patch: {spec: {pool: {generation: "${phase + 2}"}}}
      - expect: self.spec.devices.all(device, has(device.consumesCounters))
        says: Stored devices accept an update and keep their counters.
