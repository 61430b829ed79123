apiVersion: gatematrix/v1
kind: Scenario
name: kep-3541-statefulset-recreate
title: A StatefulSet may replace all of its pods at once
kep: 3541
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-apps/3541-add-recreate-strategy-to-statefulset/README.md
gate: StatefulSetRecreateStrategy
kubernetes: ">=1.37"

matrix:
  apiserver: [on, disable]
  controllerManager: [on, disable]
  exclude:
    - {apiserver: disable, controllerManager: disable}

objects:
  # Its pods never start. That stalls a rolling update, but not Recreate.
  set:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      replicas: 2
      podManagementPolicy: Parallel
      updateStrategy: {type: Recreate}
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          schedulingGates: [{name: example.test/held}]
          containers: [{name: main}]

checks:
  - name: a new StatefulSet may use Recreate only while the API server's gate is on
    each:
      - create: set
        with: {spec: {replicas: 0}}
        rejected: "!apiserver"
        message: updateStrategy
        says: 'A new StatefulSet with Recreate is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored StatefulSet is recreated while the controller manager's gate is on, and otherwise rolls
    setup:
      - create: set
      - expect: self.status.replicas == 2
    finally:
      - patch: {spec: {template: {metadata: {annotations: {revision: second}}}}}
      - expect: self.status.observedGeneration == 2
      - expect: (self.status.?updatedReplicas.orValue(0) == 2) == controllerManager
        says: 'A stored StatefulSet ${controllerManager ? "replaces all of its stuck pods at once" : "falls back to a rolling update"}.'

known:
  - check: a stored StatefulSet is recreated while the controller manager's gate is on, and otherwise rolls
    if: "!controllerManager"
    message: observedGeneration == 2
    reason: &stalled >-
      The KEP promises a rolling update and no errors. The controller records the event UnknownStrategy,
      and does nothing more for the StatefulSet.
  - invariant: work-finishes
    if: "!controllerManager"
    message: UnknownStrategy
    reason: *stalled
