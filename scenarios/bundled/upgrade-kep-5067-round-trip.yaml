apiVersion: gatematrix/v1
kind: Scenario
name: upgrade-kep-5067-round-trip
title: Pods keep reporting their generation through upgrade, downgrade and upgrade
kep: 5067
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/5067-pod-generation/README.md
gate: PodObservedGenerationTracking
kubernetes: "1.33" # the states name their releases, so one run is enough

sequences:
  round-trip: [on@1.33.4, on@1.34.3, on@1.33.4, on@1.34.3]
  old: [on@1.33.4]

matrix:
  apiserver: [round-trip]
  kubelet: [round-trip, old]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main

checks:
  # No step touches these pods again, so workloads-undisturbed watches them.
  - name: a new pod reports its generation on each release
    each:
      - create: pod
      - expect: condition(self, "Ready") == "True" && self.status.observedGeneration == 1
        within: 60s
        says: A new pod reports its generation.

  - name: a pod from before the first upgrade keeps up with every update
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: self.status.observedGeneration == phase + 2 && self.status.containerStatuses[0].restartCount == 0
        says: A pod from before the first upgrade keeps up with an update, and does not restart.
