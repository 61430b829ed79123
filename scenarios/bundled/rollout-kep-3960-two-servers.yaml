apiVersion: gatematrix/v1
kind: Scenario
name: rollout-kep-3960-two-servers
title: The sleep action while only one of two API servers has the gate
kep: 3960
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/3960-pod-lifecycle-sleep-action/README.md
gate: PodLifecycleSleepAction
kubernetes: ">=1.30 <1.34"

# One server flips, and the other follows a phase later: a rollout and a rollback.
sequences:
  late-enable: [off, off, on]
  late-disable: [on, on, off]
matrix:
  apiserver: [enable, disable]
  apiserver2: [late-enable, late-disable]
  exclude:
    - {apiserver: enable, apiserver2: late-disable}
    - {apiserver: disable, apiserver2: late-enable}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: gatematrix.test/never}]
      containers:
        - name: main
          lifecycle: {preStop: {sleep: {seconds: 20}}}

checks:
  - name: a new pod keeps the hook only if the server that takes it has the gate
    each:
      - create: pod
      - expect: has(self.spec.containers[0].lifecycle) == apiserver
        says: 'A pod sent to the first server ${has(self.spec.containers[0].lifecycle) ? "keeps" : "loses"} the hook.'
      - create: pod
        via: apiserver2
      - expect: has(self.spec.containers[0].lifecycle) == apiserver2
        says: 'A pod sent to the second server ${has(self.spec.containers[0].lifecycle) ? "keeps" : "loses"} the hook.'

  - name: a hook that one server has stored is served and kept by the other
    each:
      - {if: apiserver, create: pod}
      - {if: apiserver, patch: {spec: {activeDeadlineSeconds: 9000}}, via: apiserver2}
      - if: apiserver
        expect: self.spec.containers[0].lifecycle.preStop.sleep.seconds == 20
        via: apiserver2
        says: The second server shows a hook that the first has stored, and keeps it through an update.
      - {if: apiserver2, create: pod, via: apiserver2}
      - {if: apiserver2, patch: {spec: {activeDeadlineSeconds: 9000}}}
      - if: apiserver2
        expect: self.spec.containers[0].lifecycle.preStop.sleep.seconds == 20
        says: The first server shows a hook that the second has stored, and keeps it through an update.
