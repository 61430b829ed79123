apiVersion: gatematrix/v1
kind: Scenario
name: kep-4960-stop-signals
title: A container's stop signal in the pod's spec
kep: 4960
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/4960-container-stop-signals/README.md
gate: ContainerStopSignals
kubernetes: ">=1.33"

# Sending the signal is up to the container runtime, so the kubelet is no axis.
matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      os: {name: linux}
      containers:
        - name: main
          lifecycle: {stopSignal: SIGUSR1}

checks:
  - name: a new pod keeps its signal only while the gate is on
    each:
      - create: pod
      - expect: has(self.spec.containers[0].lifecycle) == apiserver
        says: 'A new pod ${has(self.spec.containers[0].lifecycle) ? "keeps" : "loses"} its stop signal.'

  - name: a new pod with a signal is rejected while the gate is off
    each:
      - create: pod
        rejected: "!apiserver"
        message: stopSignal

  - name: a stored pod keeps its signal and can still be changed
    if: first.apiserver
    setup:
      - create: pod
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: self.spec.containers[0].lifecycle.stopSignal == "SIGUSR1"
        says: A stored pod accepts an update and keeps its signal.

known:
  - check: a new pod with a signal is rejected while the gate is off
    if: "!apiserver"
    message: accepted
    reason: The KEP says that such a pod fails validation. The API server accepts it and drops the signal.
