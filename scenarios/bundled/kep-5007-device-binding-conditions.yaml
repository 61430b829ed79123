apiVersion: gatematrix/v1
kind: Scenario
name: kep-5007-device-binding-conditions
title: A pod is bound only once its device is attached
kep: 5007
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-scheduling/5007-device-attach-before-pod-scheduled/README.md
gate: DRADeviceBindingConditions
kubernetes: ">=1.37"

matrix:
  apiserver: [off, on, disable, re-enable]

# The steps report the attachment, as a driver's controller would. The pod is scheduled, but never starts.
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
    metadata: {name: "${ns}"}
    spec:
      driver: "${ns}.test"
      allNodes: true
      pool: {name: fabric, generation: 1, resourceSliceCount: 1}
      devices:
        - {name: card, bindingConditions: [Attached], bindingFailureConditions: [AttachFailed]}
  claim:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    metadata: {name: card}
    spec:
      devices:
        requests: [{name: card, exactly: {deviceClassName: "${ns}"}}]
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      resourceClaims: [{name: card, resourceClaimName: card}]
      containers:
        - name: main

checks:
  - name: a pod waits for a new device's conditions only while the gate is on
    finally:
      - create: class
      - create: slice
      - expect: has(self.spec.devices[0].bindingConditions) == apiserver
        says: 'A new device ${has(self.spec.devices[0].bindingConditions) ? "keeps" : "loses"} its binding conditions.'
      - create: claim
      - create: pod
      - use: claim
      - expect: has(self.status.allocation)
        within: 60s
      - use: pod
      - if: apiserver
        hold: "!has(self.spec.nodeName)"
        for: 8s
      - use: claim
      - if: apiserver
        patch:
          status:
            devices:
              - driver: "${ns}.test"
                pool: fabric
                device: card
                conditions: [{type: Attached, status: "True", reason: Done, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
        type: merge
        subresource: status
      - use: pod
      - expect: has(self.spec.nodeName)
        says: 'Its pod is bound ${apiserver ? "only once the device is attached" : "without waiting for the device"}.'
      # The KEP names this metric as the sign for a rollback. The driver's name keeps the cases apart.
      - metrics: {component: scheduler}
      - expect: >-
          metric("scheduler_dra_bindingconditions_allocations_total", {"driver": ns + ".test", "status": "success"}) ==
          (apiserver ? 1.0 : 0.0) &&
          metric("scheduler_dra_bindingconditions_allocations_total", {"driver": ns + ".test"}) == (apiserver ? 1.0 : 0.0)
        says: 'The rollback metric counts ${apiserver ? "one successful wait, and no failure or time-out" : "no wait"}.'

  - name: a stored device keeps its conditions
    if: first.apiserver
    setup:
      - create: slice
    each:
      - patch: {spec: {pool: {generation: "${phase + 2}"}}}
      - expect: self.spec.devices[0].bindingConditions == ["Attached"]
        says: A stored device accepts an update and keeps its conditions.
