apiVersion: gatematrix/v1
kind: Scenario
name: kep-4951-hpa-tolerance
title: A tolerance for each autoscaler
kep: 4951
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-autoscaling/4951-configurable-hpa-tolerance/README.md
gate: HPAConfigurableTolerance
kubernetes: ">=1.33"

# Scaling itself needs a metrics server, so the controller manager is no axis.
matrix:
  apiserver: all

objects:
  autoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
      maxReplicas: 3
      behavior:
        scaleUp: {tolerance: 50m}

checks:
  - name: a new autoscaler keeps its tolerance only while the gate is on
    each:
      - create: autoscaler
      - expect: has(self.spec.behavior.scaleUp.tolerance) == apiserver
        says: 'A new autoscaler ${has(self.spec.behavior.scaleUp.tolerance) ? "keeps" : "loses"} its tolerance.'

  - name: a stored tolerance outlasts updates, ready for the gate's return
    if: first.apiserver
    setup:
      - create: autoscaler
    each:
      - patch: {spec: {maxReplicas: "${4 + phase}"}}
      - expect: self.spec.behavior.scaleUp.tolerance == "50m"
        says: A stored autoscaler accepts an update and keeps its tolerance.
