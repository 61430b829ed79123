apiVersion: gatematrix/v1
kind: Scenario
name: kep-3973-terminating-replicas
title: Deployments and ReplicaSets count their terminating pods
kep: 3973
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-apps/3973-consider-terminating-pods-deployment/README.md
gate: DeploymentReplicaSetTerminatingReplicas
kubernetes: ">=1.33"

matrix:
  apiserver: all
  controllerManager: all

objects:
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    spec: &spec
      replicas: 0
      selector: {matchLabels: {app: "phase-${phase}"}}
      template:
        metadata: {labels: {app: "phase-${phase}"}}
        spec:
          terminationGracePeriodSeconds: 300
          containers:
            - name: main
              command: [sleep, "86400"] # as PID 1, it ignores SIGTERM
  replicaset:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec: *spec

checks:
  - name: a new Deployment has the count only when both gates are on
    each:
      - create: deployment
      # The controller's own status would carry the field.
      - expect: condition(self, "Available") == "True"
      - expect: &new 'apiserver && controllerManager ? self.status.terminatingReplicas == 0 : !has(self.status.terminatingReplicas)'
        says: 'A new Deployment ${has(self.status.terminatingReplicas) ? "has" : "lacks"} the count.'

  - name: a new ReplicaSet has the count only when both gates are on
    each:
      - create: replicaset
      - expect: self.status.observedGeneration == 1
      - expect: *new
        says: 'A new ReplicaSet ${has(self.status.terminatingReplicas) ? "has" : "lacks"} the count.'

  - name: a Deployment's count goes with the controller manager's gate, and outlasts the API server's
    setup:
      - create: deployment
      - expect: condition(self, "Available") == "True"
    each: &stored
      # A new generation shows when the controller has written the status again.
      - patch: {spec: {minReadySeconds: "${phase + 1}"}}
      - expect: self.status.observedGeneration == self.metadata.generation
      # The API server accepts the field while its gate is on, or while the object has it.
      - expect: >-
          has(self.status.terminatingReplicas) == (controllerManager &&
          (apiserver || previous.controllerManager && (previous.apiserver || first.apiserver && first.controllerManager)))
        says: 'A stored ${self.kind} ${has(self.status.terminatingReplicas) ? "has" : "lacks"} the count after its next status.'

  - name: a ReplicaSet's count goes with the controller manager's gate, and outlasts the API server's
    setup:
      - create: replicaset
    each: *stored

  - name: with both gates on, a terminating pod is counted until it is gone
    finally:
      - if: &both apiserver && controllerManager
        create: deployment
        with: {spec: {replicas: 1}}
      - if: *both
        expect: self.status.readyReplicas == 1
        within: 60s
      - if: *both
        patch: {spec: {replicas: 0}}
      - if: *both
        expect: self.status.terminatingReplicas == 1
      # A container that dies before the kubelet begins to stop it may be started again.
      - if: *both
        list: {apiVersion: v1, kind: Event}
      - if: *both
        expect: self.items.exists(e, e.reason == "Killing")
      - if: *both
        list: {apiVersion: v1, kind: Pod}
      - if: *both
        get: {apiVersion: v1, kind: Pod, name: "${self.items[0].metadata.name}"}
      - if: *both
        kill: main
      - if: *both
        use: deployment
      - if: *both
        expect: self.status.terminatingReplicas == 0
        within: 60s
        says: A terminating pod is counted until it is gone.
