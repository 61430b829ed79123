apiVersion: gatematrix/v1
kind: Scenario
name: rollout-kep-3085-daemonset
title: What a DaemonSet's pods report halfway through a rollout and a rollback
kep: 3085
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/3085-pod-conditions-for-starting-completition-of-sandbox-creation/README.md
gate: PodReadyToStartContainersCondition
kubernetes: ">=1.29"

# The second node follows one phase behind the first.
sequences:
  enable-late: [off, off, on]
  disable-late: [on, on, off]

matrix:
  kubelet: [enable, disable]
  kubelet2: [enable-late, disable-late]
  exclude:
    - {kubelet: enable, kubelet2: disable-late}
    - {kubelet: disable, kubelet2: enable-late}

objects:
  daemonset:
    apiVersion: apps/v1
    kind: DaemonSet
    spec:
      selector: {matchLabels: {app: "phase-${phase}"}}
      template:
        metadata: {labels: {app: "phase-${phase}"}}
        spec:
          containers:
            - name: main

checks:
  - name: a new DaemonSet's pods have the condition only on the nodes whose gate is on
    each:
      - create: daemonset
      - list: {apiVersion: v1, kind: Pod, labels: {app: "phase-${phase}"}}
      # Ready comes in a status from each kubelet, which would carry the condition.
      - &ready
        expect: '[node, node2].all(n, self.items.exists(p, p.spec.nodeName == n && condition(p, "Ready") == "True"))'
        within: 60s
      - expect: >-
          self.items.filter(p, p.spec.nodeName == node).map(p, condition(p, "PodReadyToStartContainers")) == [kubelet ? "True" : ""] &&
          self.items.filter(p, p.spec.nodeName == node2).map(p, condition(p, "PodReadyToStartContainers")) == [kubelet2 ? "True" : ""]
        says: >-
          A new pod ${kubelet ? "has" : "lacks"} the condition on the first node, and ${kubelet2 ? "has" : "lacks"} it on the second.

  - name: running pods gain the condition node by node, and keep it through a rollback
    setup:
      - create: daemonset
      - list: {apiVersion: v1, kind: Pod}
    each:
      - *ready
      - expect: >-
          self.items.filter(p, p.spec.nodeName == node).map(p, condition(p, "PodReadyToStartContainers")) == [ever.kubelet ? "True" : ""] &&
          self.items.filter(p, p.spec.nodeName == node2).map(p, condition(p, "PodReadyToStartContainers")) == [ever.kubelet2 ? "True" : ""]
        says: >-
          A running pod ${ever.kubelet ? "has" : "lacks"} the condition on the first node, and ${ever.kubelet2 ? "has" : "lacks"} it
          on the second.
