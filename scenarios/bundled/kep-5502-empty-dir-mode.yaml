apiVersion: gatematrix/v1
kind: Scenario
name: kep-5502-empty-dir-mode
title: The permissions of an emptyDir volume
kep: 5502
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-storage/5502-emptydir-volume-mode/README.md
gate: EmptyDirVolumeMode
kubernetes: ">=1.37"

matrix:
  apiserver: [on, disable]
  kubelet: [off, on, disable]
  exclude:
    - {apiserver: disable, kubelet: off}
    - {apiserver: disable, kubelet: disable}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      volumes: [{name: scratch, emptyDir: {mode: 0750}}]
      containers:
        - name: main
          volumeMounts: [{name: scratch, mountPath: /scratch}]

checks:
  - name: a new pod's volume gets the mode only while both gates are on
    finally:
      - create: pod
      - &ready
        expect: condition(self, "Ready") == "True"
        within: 60s
      - expect: has(self.spec.volumes[0].emptyDir.mode) == apiserver
      - exec: [stat, -c, "%a", /scratch]
      - expect: 'output.trim() == (apiserver && kubelet ? "750" : "777")'
        says: >-
          A new pod ${has(self.spec.volumes[0].emptyDir.mode) ? "keeps" : "loses"} the field, and its volume has the mode
          0${output.trim()}.

  - name: a running pod's volume keeps its mode
    if: first.kubelet
    setup:
      - create: pod
      - *ready
    each:
      - exec: [stat, -c, "%a", /scratch]
      - expect: output.trim() == "750"
        says: The volume of a running pod keeps the mode 0750.
