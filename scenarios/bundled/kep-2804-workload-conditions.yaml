apiVersion: gatematrix/v1
kind: Scenario
name: kep-2804-workload-conditions
title: The same status conditions on every workload
kep: 2804
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-apps/2804-consolidate-workload-controllers-status/README.md
gate: ExtendedWorkloadConditions
kubernetes: ">=1.29"
# No release has this gate, so only the off case has ever run. The others follow the KEP's text.
unreleased: true
absentNames: [Running, Waiting] # the conditions that the KEP would give a Job

matrix:
  controllerManager: all

objects:
  daemonset:
    apiVersion: apps/v1
    kind: DaemonSet
    spec: &workload
      selector: {matchLabels: {app: main}}
      template: &template
        metadata: {labels: {app: main}}
        spec: {containers: [{name: main}]}
  statefulset:
    apiVersion: apps/v1
    kind: StatefulSet
    spec: {<<: *workload, serviceName: main}
  replicaset:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec: *workload
  replicationcontroller:
    apiVersion: v1
    kind: ReplicationController
    spec: {template: *template}
  job:
    apiVersion: batch/v1
    kind: Job
    spec:
      completions: 10
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main}]

# Each check first waits for the controller's own status, which would carry the conditions.
checks:
  - name: a DaemonSet gains Available and Progressing only once the gate has been on
    setup:
      - create: daemonset
      - expect: self.status.numberAvailable > 0 && self.status.numberAvailable == self.status.desiredNumberScheduled
        within: 60s
    each:
      - expect: &both >-
          condition(self, "Available") == (ever.controllerManager ? "True" : "") &&
          condition(self, "Progressing") == (ever.controllerManager ? "True" : "")
        says: >-
          A DaemonSet ${condition(self, "Available") == "" ? "has neither Available nor Progressing" : "is Available and Progressing"}.

  - name: a StatefulSet gains Available and Progressing only once the gate has been on
    setup:
      - create: statefulset
      - &available
        expect: self.status.availableReplicas == 1
        within: 60s
    each:
      - expect: *both
        says: >-
          A StatefulSet ${condition(self, "Available") == "" ? "has neither Available nor Progressing" :
          "is Available and Progressing"}.

  - name: a ReplicaSet gains Available only once the gate has been on
    setup:
      - create: replicaset
      - *available
    each:
      - expect: &one 'condition(self, "Available") == (ever.controllerManager ? "True" : "")'
        says: 'A ReplicaSet ${condition(self, "Available") == "" ? "has no Available condition" : "is Available"}.'

  - name: a ReplicationController gains Available only once the gate has been on
    setup:
      - create: replicationcontroller
      - *available
    each:
      - expect: *one
        says: 'A ReplicationController ${condition(self, "Available") == "" ? "has no Available condition" : "is Available"}.'

  - name: a new Job with a running pod is Running only while the gate is on
    each:
      - create: job
      - expect: self.status.ready == 1
        within: 60s
      - if: controllerManager
        expect: condition(self, "Running") == "True" && condition(self, "Waiting") != "True"
        says: A new Job with a running pod is Running.
      - if: "!controllerManager"
        expect: condition(self, "Running") == "" && condition(self, "Waiting") == ""
        says: A new Job with a running pod has no condition for it.

  - name: a new Job with a pending pod is Waiting only while the gate is on
    each:
      - create: job
        with: &pending {spec: {template: {spec: {schedulingGates: [{name: gatematrix.test/never}]}}}}
      - expect: self.status.active == 1
      - if: controllerManager
        expect: condition(self, "Waiting") == "True" && condition(self, "Running") != "True"
        says: A new Job with a pending pod is Waiting.
      - if: "!controllerManager"
        expect: condition(self, "Waiting") == "" && condition(self, "Running") == ""
        says: A new Job with a pending pod has no condition for it.

  - name: a condition goes stale when the gate goes off, and is corrected on re-enable
    if: first.controllerManager
    setup:
      - create: replicaset
        with: {spec: {replicas: 0, template: {spec: {schedulingGates: [{name: gatematrix.test/never}]}}}}
      - expect: condition(self, "Available") == "True"
    each:
      - if: "!controllerManager"
        patch: {spec: {replicas: 1}}
      - expect: self.status.replicas == self.spec.replicas
      - expect: 'condition(self, "Available") == (controllerManager && self.spec.replicas == 1 ? "False" : "True")'
        says: >-
          A ReplicaSet with ${self.spec.replicas == 1 ? "a pending pod" : "no pods"} has Available=${condition(self, "Available")}.

  # These plant what a downgrade leaves behind: a condition that no longer tells the truth.
  - name: a DaemonSet's stale condition is left alone while the gate is off
    setup:
      - create: daemonset
        with: *pending
      - &seen
        expect: self.status.observedGeneration == self.metadata.generation
    each: &stale
      - if: "!controllerManager"
        patch: {status: {conditions: [{type: Available, status: "True", reason: Planted}]}}
        subresource: status
      # A new generation makes the controller write the status again.
      - patch: {spec: {minReadySeconds: "${phase + 1}"}}
      - *seen
      - expect: 'condition(self, "Available") == (controllerManager ? "False" : "True")'
        says: >-
          A ${self.kind} with a pending pod ${condition(self, "Available") == "True" ? "keeps a stale Available=True" :
          "has Available=False"}.

  - name: a StatefulSet's stale condition is left alone while the gate is off
    setup:
      - create: statefulset
        with: *pending
      - *seen
    each: *stale

  - name: a ReplicaSet's stale condition is left alone while the gate is off
    setup:
      - create: replicaset
        with: *pending
      # After a conflict this controller writes its status again over the newer one, so let it finish first.
      - expect: self.status.replicas == 1
      - hold: self.status.replicas == 1
        for: 3s
    each: *stale

  - name: a Job's stale condition is left alone while the gate is off
    setup:
      - create: job
        with: *pending
      - expect: self.status.active == 1
    each:
      - if: "!controllerManager"
        patch: {status: {conditions: [{type: Running, status: "True", reason: Planted}]}}
        subresource: status
      - patch: {spec: {parallelism: "${phase + 2}"}}
      - expect: self.status.active == phase + 2
      - expect: (condition(self, "Running") == "True") == !controllerManager
        says: 'A Job with pending pods ${condition(self, "Running") == "True" ? "keeps a stale Running=True" : "is not Running"}.'

known:
  - check: a StatefulSet's stale condition is left alone while the gate is off
    kubernetes: "<1.37"
    if: "!controllerManager"
    message: condition\(self, "Available"\)
    reason: >-
      The KEP expects a release without the gate to leave stale conditions alone,
      but the StatefulSet controller drops all conditions whenever it writes the status.
