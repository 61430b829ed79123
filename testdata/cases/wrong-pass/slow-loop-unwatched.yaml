# Two autoscalers scale one ReplicaSet up and down every 45 s, and no step waits for a second round.
apiVersion: gatematrix/v1
kind: Scenario
name: slow-loop-unwatched
gate: HPAScaleToZero
matrix: {controllerManager: [on]}
cluster:
  flags: {controllerManager: {horizontal-pod-autoscaler-sync-period: 45s}}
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
