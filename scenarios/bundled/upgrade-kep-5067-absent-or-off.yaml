apiVersion: gatematrix/v1
kind: Scenario
name: upgrade-kep-5067-absent-or-off
title: With its gate off, 1.33 reports no more of a pod's generation than 1.32, which lacks the gate
kep: 5067
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/5067-pod-generation/README.md
gate: PodObservedGenerationTracking
kubernetes: "1.33" # the states name their releases, so one run is enough
absentNames: [observedGeneration] # not in the status of a pod before 1.33

sequences:
  absent: [absent@1.32.3]
  gate-off: [off@1.33.4]
  gate-on: [on@1.33.4]

matrix:
  apiserver: [absent, gate-off, gate-on]
  kubelet: [absent, gate-off]
  exclude:
    - {apiserver: absent, kubelet: gate-off} # a kubelet must not be newer than its API server

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main

checks:
  - name: a kubelet with the gate off or absent reports no generation, before or after an update
    each:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - patch: {spec: {activeDeadlineSeconds: 9000}}
      # A restart makes the kubelet write the status of the updated pod.
      - kill: main
      - expect: self.status.containerStatuses[0].restartCount == 1 && condition(self, "Ready") == "True"
        within: 60s
      - expect: "!has(self.status.observedGeneration) && !self.status.conditions.exists(c, has(c.observedGeneration))"
        says: The kubelet reports no generation for an updated pod.

  - name: an API server with the gate off or absent does not store a reported generation
    each:
      - create: pod
        with: {spec: {schedulingGates: [{name: gatematrix.test/never}]}}
      - patch: {status: {observedGeneration: 1}}
        subresource: status
        # The one difference: strict validation refuses a field that the release lacks.
        rejected: minor < 33
        message: unknown field "status.observedGeneration"
      - expect: has(self.status.observedGeneration) == apiserver
        says: >-
          The API server ${has(self.status.observedGeneration) ? "stores" : "does not store"} a generation that a client reports.
