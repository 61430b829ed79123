# The condition's type is misspelt (the pod has PodReadyToStartContainers), so the check would hold for ever.
apiVersion: gatematrix/v1
kind: Scenario
name: misspelt-condition
gate: PodReadyToStartContainersCondition
matrix: {kubelet: [on]}
objects:
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main}]}}
checks:
  - name: the condition is absent
    each:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 90s
      - expect: condition(self, "PodReadyToStartContainer") == ""
