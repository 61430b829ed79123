# The flip stops the Job controller, so a Job never starts. An old refusal of an unrelated, deleted ReplicaSet must not excuse it.
apiVersion: gatematrix/v1
kind: Scenario
name: stalled-job-excused
matrix: {controllerManager: [enable]}
cluster:
  whileOn:
    flags: {controllerManager: {controllers: "*,-job"}}
objects:
  other:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec:
      selector: {matchLabels: {app: other}}
      template:
        metadata: {labels: {app: other}}
        spec: {serviceAccountName: missing, containers: [{name: main}]}
  job:
    apiVersion: batch/v1
    kind: Job
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, command: ["true"]}]}}}
checks:
  - name: excused
    setup:
      - create: other
      - expect: condition(self, "ReplicaFailure") == "True"
    finally:
      - delete: other
      - create: job
