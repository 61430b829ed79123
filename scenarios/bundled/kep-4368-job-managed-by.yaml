apiVersion: gatematrix/v1
kind: Scenario
name: kep-4368-job-managed-by
title: A Job that another controller manages
kep: 4368
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-apps/4368-support-managed-by-for-batch-jobs/README.md
gate: JobManagedBy
kubernetes: ">=1.32"

matrix:
  controllerManager: all

objects:
  # The built-in controller marks a suspended Job that it reconciles, and starts no pod for it.
  job:
    apiVersion: batch/v1
    kind: Job
    spec:
      managedBy: example.test/queue
      suspend: true
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main

checks:
  - name: the built-in controller leaves a new Job alone only while the gate is on
    each:
      - create: job
      - expect: 'condition(self, "Suspended") == (controllerManager ? "" : "True")'
        says: >-
          The built-in controller ${condition(self, "Suspended") == "" ? "leaves alone" : "takes over"} a new Job that names another.

  - name: the built-in controller takes over a stored Job when the gate goes off
    if: first.controllerManager
    setup:
      - create: job
    each:
      - expect: 'condition(self, "Suspended") == (controllerManager && previous.controllerManager ? "" : "True")'
        says: >-
          The built-in controller ${condition(self, "Suspended") == "" ? "leaves a stored Job alone" :
          "has written a stored Job's status"}.
