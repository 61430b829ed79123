apiVersion: gatematrix/v1
kind: Scenario
name: kep-5541-unused-claims
title: A PersistentVolumeClaim says since when no pod has used it
kep: 5541
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-storage/5541-pvc-last-used-time-status-field/README.md
gate: PersistentVolumeClaimUnusedSinceTime
kubernetes: ">=1.37"

matrix:
  controllerManager: all

objects:
  volume:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: "${ns}-${phase}"}
    spec:
      accessModes: [ReadWriteOnce]
      capacity: {storage: 1Mi}
      hostPath: {path: /never-mounted}
      claimRef: {namespace: "${ns}", name: "data-${phase}"}
  claim:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: "data-${phase}"}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Mi}}
      storageClassName: ""
      volumeName: "${ns}-${phase}"
  # A pod that waits counts as a user of its claim.
  user:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data-0}}]
      containers:
        - name: main

checks:
  - name: a new claim gains the condition only while the gate is on
    each:
      - create: volume
      - create: claim
      - &bound
        expect: self.status.phase == "Bound"
        within: 60s
      - expect: 'condition(self, "Unused") == (controllerManager ? "True" : "")'
        says: 'A new claim that no pod uses ${condition(self, "Unused") == "" ? "lacks the condition" : "has Unused=True"}.'

  - name: the condition goes stale while the gate is off, and is corrected on re-enable
    if: first.controllerManager
    setup:
      - create: volume
      - create: claim
      - *bound
      - expect: condition(self, "Unused") == "True"
    each:
      - if: "!controllerManager"
        create: user
      - use: claim
      - if: "!controllerManager"
        expect: condition(self, "Unused") == "True"
        says: A claim that a pod starts to use keeps a stale Unused=True.
      - if: controllerManager && !previous.controllerManager
        expect: condition(self, "Unused") == "False"
        says: A stale condition is corrected to Unused=False.
