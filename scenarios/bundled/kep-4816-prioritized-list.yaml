apiVersion: gatematrix/v1
kind: Scenario
name: kep-4816-prioritized-list
title: A claim falls back to its second choice of device
kep: 4816
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-scheduling/4816-dra-prioritized-list/README.md
gate: DRAPrioritizedList
kubernetes: ">=1.34"

matrix:
  apiserver: [off, on, disable]
  scheduler: [off, on, disable]

images:
  driver: {go: programs/dra-driver/main.go}
fixtures: [driver]

objects:
  driver:
    apiVersion: v1
    kind: Pod
    spec:
      volumes:
        - {name: registry, hostPath: {path: /var/lib/kubelet/plugins_registry}}
        - &prepared {name: prepared, hostPath: {path: /run/prepared-claims, type: DirectoryOrCreate}}
      containers:
        - name: main
          image: driver
          volumeMounts:
            - {name: registry, mountPath: /var/lib/kubelet/plugins_registry}
            - {name: prepared, mountPath: /prepared}
  # Each check has one device, which is small, and a class that only it belongs to.
  class:
    apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: {name: "${ns}"}
    spec:
      selectors: [{cel: {expression: 'device.attributes["dra.gatematrix.test"].owner == "${ns}"'}}]
  slice:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: "${ns}"}
    spec:
      driver: dra.gatematrix.test
      allNodes: true
      pool: {name: "${ns}", generation: 1, resourceSliceCount: 1}
      devices:
        - name: small
          attributes: {owner: {string: "${ns}"}, large: {bool: false}}
  claim:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    metadata: {name: gpu}
    spec:
      devices:
        requests:
          - name: gpu
            firstAvailable:
              - name: large
                deviceClassName: "${ns}"
                selectors: [{cel: {expression: 'device.attributes["dra.gatematrix.test"].large'}}]
              - {name: any, deviceClassName: "${ns}"}
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      resourceClaims: [{name: gpu, resourceClaimName: gpu}]
      volumes: [*prepared]
      containers:
        - name: main
          resources: {claims: [{name: gpu}]}
          volumeMounts: [{name: prepared, mountPath: /prepared, readOnly: true}]

checks:
  - name: a new pod gets its second choice only while both gates are on
    finally:
      - create: class
      - create: slice
      - create: claim
        rejected: "!apiserver"
        message: exactly one of
        says: 'A new claim with alternatives is ${apiserver ? "accepted" : "rejected"}.'
      - create: pod
      - expect: 'scheduler ? condition(self, "Ready") == "True" : condition(self, "PodScheduled") == "False"'
        within: 60s
        says: 'Its pod ${has(self.spec.nodeName) ? "runs" : "is not scheduled"}.'
      - exec: [cat, "/prepared/${ns}/gpu"]
        if: scheduler
      - use: claim
      - expect: '!scheduler || self.status.allocation.devices.results.map(r, r.request) == ["gpu/any"]'
      - expect: has(self.status.allocation) == scheduler
        says: 'The claim ${scheduler ? "gets its second choice, which the driver prepares" : "gets no device"}.'

  - name: a running pod keeps its device, whatever the gates become
    if: first.apiserver && first.scheduler
    setup:
      - create: class
      - create: slice
      - create: claim
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    each:
      - use: pod
      - exec: [cat, "/prepared/${ns}/gpu"]
      - use: claim
      - expect: self.status.allocation.devices.results.map(r, r.device) == ["small"]
        says: A running pod keeps its device.
    finally:
      - delete: pod
      - use: claim
      - expect: "!has(self.status.allocation)"
        says: When it ends, the device is free again.
