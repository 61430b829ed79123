# Two autoscalers scale one ReplicaSet up and down for ever, every 15 s, which is the controller's default period.
apiVersion: gatematrix/v1
kind: Scenario
name: slow-loop
gate: HPAScaleToZero
matrix: {controllerManager: [on]}
objects:
  set:
    apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {schedulingGates: [{name: example.com/wait}], containers: [{name: main}]}
  hpa:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web}, minReplicas: 1, maxReplicas: 1}
checks:
  - name: two autoscalers
    setup:
      - create: set
      - {create: hpa, with: {spec: {minReplicas: 2, maxReplicas: 2}}}
      - hold: "true"
        for: 1s
      - create: hpa
      - use: set
      - hold: "true"
        for: 50s
      - expect: self.metadata.generation >= 6
        says: the ReplicaSet is at generation ${self.metadata.generation}
        once: true
