apiVersion: gatematrix/v1
kind: Scenario
name: kep-961-max-unavailable
title: A StatefulSet may update several pods at once
kep: 961
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-apps/961-maxunavailable-for-statefulset/README.md
gate: MaxUnavailableStatefulSet
kubernetes: ">=1.30"

matrix:
  apiserver: [off, on, disable]
  controllerManager: [on, disable, re-enable]

objects:
  set:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      replicas: 2
      podManagementPolicy: Parallel
      updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main}]

checks:
  - name: a new StatefulSet keeps the field only while the API server's gate is on
    each:
      - create: set
        with: {spec: {replicas: 0}}
      - expect: has(self.spec.updateStrategy.rollingUpdate.maxUnavailable) == apiserver
        says: >-
          A new StatefulSet ${has(self.spec.updateStrategy.rollingUpdate.maxUnavailable) ? "keeps" : "loses"} maxUnavailable.

  - name: a stored field is honoured only while the controller manager's gate is on
    if: first.apiserver
    setup:
      - create: set
      - expect: self.status.availableReplicas == 2
        within: 60s
    finally:
      # The new pods never start, so the rollout stops at as many as may be unavailable.
      - patch: {spec: {template: {spec: {schedulingGates: [{name: example.test/held}]}}}}
      - expect: 'self.status.observedGeneration == 2 && self.status.updatedReplicas == (controllerManager ? 2 : 1)'
        within: 60s
        says: >-
          A stored StatefulSet that allows two unavailable pods updates ${self.status.updatedReplicas == 2 ? "two" : "one"} at a time.
