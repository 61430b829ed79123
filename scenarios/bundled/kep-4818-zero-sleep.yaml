apiVersion: gatematrix/v1
kind: Scenario
name: kep-4818-zero-sleep
title: A sleep hook may last zero seconds
kep: 4818
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/4818-allow-zero-value-for-sleep-action-of-prestop-hook/README.md
gate: PodLifecycleSleepActionAllowZero
kubernetes: ">=1.32 <1.34"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      containers:
        - name: main
          lifecycle: {preStop: {sleep: {seconds: 0}}}

checks:
  - name: a new pod may sleep for zero seconds only while the gate is on
    each:
      - create: pod
        rejected: "!apiserver"
        message: must be greater than 0
        says: 'A new pod that sleeps for zero seconds is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored pod keeps its hook and can still be changed
    if: first.apiserver
    setup:
      - create: pod
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: self.spec.containers[0].lifecycle.preStop.sleep.seconds == 0
        says: A stored pod accepts an update and keeps its sleep of zero seconds.
