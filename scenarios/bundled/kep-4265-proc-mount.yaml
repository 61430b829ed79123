apiVersion: gatematrix/v1
kind: Scenario
name: kep-4265-proc-mount
title: An unmasked /proc for a container
kep: 4265
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/4265-proc-mount/README.md
gate: ProcMountType
kubernetes: ">=1.33"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      hostUsers: false
      containers:
        - name: main
          securityContext: {procMount: Unmasked}

checks:
  - name: a new pod falls back to the masked /proc while the gate is off
    each:
      - create: pod
      - expect: 'self.spec.containers[0].securityContext.procMount == (apiserver ? "Unmasked" : "Default")'
        says: A new pod that asks for an Unmasked /proc gets ${self.spec.containers[0].securityContext.procMount}.

  - name: a stored pod stays as it was made
    setup:
      - create: pod
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: 'self.spec.containers[0].securityContext.procMount == (first.apiserver ? "Unmasked" : "Default")'
        says: A pod stored with ${self.spec.containers[0].securityContext.procMount} accepts an update and keeps it.
