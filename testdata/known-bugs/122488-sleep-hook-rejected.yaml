apiVersion: gatematrix/v1
kind: Scenario
name: 122488-sleep-hook-rejected
title: With the gate off, a pod with a sleep hook is rejected where the hook should be dropped
source: https://github.com/kubernetes/kubernetes/issues/122488
gate: PodLifecycleSleepAction
kubernetes: ">=1.29 <1.34"

matrix:
  apiserver: [off]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          lifecycle:
            preStop:
              sleep: {seconds: 1}

checks:
  - name: the hook is dropped from a new pod
    each:
      - create: pod
      - expect: "!has(self.spec.containers[0].lifecycle)"
