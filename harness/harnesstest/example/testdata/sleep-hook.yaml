apiVersion: gatematrix/v1
kind: Scenario
name: sleep-hook
title: A new pod template keeps a sleep hook only while the gate is on
gate: PodLifecycleSleepAction
kubernetes: ">=1.32 <1.34"

matrix:
  apiserver: all

objects:
  template:
    apiVersion: v1
    kind: PodTemplate
    template:
      spec:
        containers:
          - name: main
            lifecycle: {preStop: {sleep: {seconds: 5}}}

checks:
  - name: the hook is kept only while the gate is on
    each:
      - create: template
      - expect: has(self.template.spec.containers[0].lifecycle) == apiserver
