apiVersion: gatematrix/v1
kind: Scenario
name: kep-2255-pod-deletion-cost
title: An annotation chooses which pod a ReplicaSet removes first
kep: 2255
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-apps/2255-pod-cost/README.md
gate: PodDeletionCost
kubernetes: ">=1.30"

matrix:
  controllerManager: all

objects:
  set:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec:
      replicas: 2
      selector: {matchLabels: {round: "r${phase}"}}
      template:
        metadata: {labels: {round: "r${phase}", cost: usual}}
        spec:
          schedulingGates: [{name: example.test/held}]
          containers:
            - name: main

checks:
  - name: the cheaper pod goes first only while the gate is on
    each:
      - create: set
      - expect: self.status.replicas == 2
      - list: {apiVersion: v1, kind: Pod, labels: {round: "r${phase}"}}
        save: pods
      # Between equals the choice is random. A restart on record makes this pod the one to go by default.
      - get: {apiVersion: v1, kind: Pod, name: "${saved.pods.items[0].metadata.name}"}
      - patch: {status: {containerStatuses: [{name: main, restartCount: 1}]}}
        subresource: status
      - get: {apiVersion: v1, kind: Pod, name: "${saved.pods.items[1].metadata.name}"}
      - patch:
          metadata:
            labels: {cost: low}
            annotations: {controller.kubernetes.io/pod-deletion-cost: "-1"}
      # The changed label shows when the controller has seen both patches.
      - use: set
      - expect: self.status.fullyLabeledReplicas == 1
      - patch: {spec: {replicas: 1}}
      - list: {apiVersion: v1, kind: Pod, labels: {round: "r${phase}"}}
      - expect: 'self.items.map(pod, pod.metadata.labels.cost) == [controllerManager ? "usual" : "low"]'
        says: >-
          A ReplicaSet that scales down ${self.items[0].metadata.labels.cost == "low" ? "ignores the cost" :
          "removes the cheaper pod first"}.
