apiVersion: gatematrix/v1
kind: Scenario
name: hook
title: The cheapest scenario that can fail
gate: PodLifecycleSleepAction

matrix:
  apiserver: [off, on, disable]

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
  - name: the hook follows the gate
    each:
      - create: template
      - expect: has(self.template.spec.containers[0].lifecycle) == apiserver
        within: 1s
