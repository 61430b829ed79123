apiVersion: gatematrix/v1
kind: Scenario
name: unruly
title: Cases that misbehave, beside one that does not
gate: PodLifecycleSleepAction

matrix:
  apiserver: [off, on, enable]

objects:
  config: {apiVersion: v1, kind: ConfigMap}
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main}]}}
  # The kubelet rejects each pod, and the ReplicaSet replaces it without end.
  swarm:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec:
      replicas: 10
      selector: {matchLabels: {app: swarm}}
      template:
        metadata: {labels: {app: swarm}}
        spec: {nodeName: "${node}", nodeSelector: {gatematrix.test/never: matches}, containers: [{name: main}]}

checks:
  - name: calm
    each:
      - create: config
  - name: a finalizer that nobody removes
    if: "!first.apiserver"
    finally:
      - if: phase == 0
        create: config
        with: {metadata: {finalizers: [gatematrix.test/never]}}
      - if: phase == 0
        delete: self
        within: 2s
  - name: a command that never returns
    if: "!first.apiserver"
    finally:
      - if: phase == 0
        create: pod
      - if: phase == 0
        expect: condition(self, "Ready") == "True"
      - if: phase == 0
        exec: [sleep, "9999"]
        within: 2s
  - name: too many objects
    if: first.apiserver
    setup:
      - create: swarm
      - hold: self.spec.replicas == 10
        for: 5m
