apiVersion: gatematrix/v1
kind: Scenario
name: kep-2837-pod-level-resources
title: Requests and limits for a pod as a whole
kep: 2837
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/2837-pod-level-resource-spec/README.md
gate: PodLevelResources
kubernetes: ">=1.32"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      resources:
        requests: {cpu: 100m, memory: 64Mi}
        limits: {cpu: 100m, memory: 64Mi}
      containers:
        - name: main

checks:
  - name: a new pod keeps its resources, and the class they give it, only while the gate is on
    each:
      - create: pod
      - expect: has(self.spec.resources) == apiserver
      - expect: 'self.status.qosClass == (apiserver ? "Guaranteed" : "BestEffort")'
        says: 'A new pod ${has(self.spec.resources) ? "keeps" : "loses"} its pod-level resources, and is ${self.status.qosClass}.'

  - name: a stored pod keeps its resources and its class
    if: first.apiserver
    setup:
      - create: pod
    each:
      - expect: self.spec.resources.limits.memory == "64Mi" && self.status.qosClass == "Guaranteed"
        says: A stored pod keeps its resources and stays Guaranteed.
