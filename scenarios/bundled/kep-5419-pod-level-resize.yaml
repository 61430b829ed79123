apiVersion: gatematrix/v1
kind: Scenario
name: kep-5419-pod-level-resize
title: The resources of a running pod as a whole can be changed
kep: 5419
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/5419-pod-level-resources-in-place-resize/README.md
gate: InPlacePodLevelResourcesVerticalScaling
kubernetes: ">=1.37"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      resources: {requests: {cpu: 10m}, limits: {cpu: 500m}}
      containers:
        - name: main

checks:
  - name: a running pod can be resized only while the gate is on, and does not restart
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    each:
      - patch: {spec: {resources: {limits: {cpu: "${600 + 100 * phase}m"}}}}
        subresource: resize
        rejected: "!apiserver"
        message: resize of pods with pod-level resources is forbidden
        says: 'A resize of pod-level resources is ${apiserver ? "accepted" : "rejected"}.'
      - if: apiserver
        expect: self.status.resources.limits.cpu == string(600 + 100 * phase) + "m"
        within: 60s
        says: The kubelet applies the new limit.
      - expect: condition(self, "Ready") == "True" && self.status.containerStatuses[0].restartCount == 0
        says: The container does not restart.

known:
  - invariant: writes-settle
    check: a running pod can be resized only while the gate is on, and does not restart
    if: "!ever.apiserver"
    message: pods/status
    reason: With the gate off in the API server and on in the kubelet, the kubelet sends each new pod's status every 10 s.
