apiVersion: gatematrix/v1
kind: Scenario
name: kep-2021-hpa-scale-to-zero
title: An autoscaler's minimum may be zero
kep: 2021
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-autoscaling/2021-scale-from-zero/README.md
gate: HPAScaleToZero
kubernetes: ">=1.23"

# Scaling itself needs a metrics adapter, so the controller manager is no axis.
matrix:
  apiserver: all

objects:
  autoscaler:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
      minReplicas: 0
      maxReplicas: 3
      metrics:
        - type: External
          external:
            metric: {name: queue-length}
            target: {type: Value, value: "10"}

checks:
  - name: a new autoscaler may have a minimum of zero only while the gate is on
    each:
      - create: autoscaler
        rejected: "!apiserver"
        message: "minReplicas.*must be greater than or equal to 1"
        says: 'A new autoscaler with a minimum of zero is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored minimum of zero stays, and can be raised but then not restored without the gate
    if: first.apiserver
    setup:
      - create: autoscaler
    each:
      - patch: {spec: {maxReplicas: "${4 + phase}"}}
      - expect: self.spec.minReplicas == 0
        says: A stored autoscaler accepts an update and keeps its minimum of zero.
    finally:
      - patch: {spec: {minReplicas: 1}}
      - patch: {spec: {minReplicas: 0}}
        rejected: "!apiserver"
        message: "minReplicas.*must be greater than or equal to 1"
        says: 'A minimum that was raised ${apiserver ? "can" : "cannot"} go back to zero.'
