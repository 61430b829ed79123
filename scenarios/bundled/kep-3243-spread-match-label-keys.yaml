apiVersion: gatematrix/v1
kind: Scenario
name: kep-3243-spread-match-label-keys
title: Topology spread that counts only the pods of one revision
kep: 3243
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-scheduling/3243-respect-pod-topology-spread-after-rolling-upgrades/README.md
gate: MatchLabelKeysInPodTopologySpread
# From 1.34 the API server merges the keys into the selector, and the scheduler's gate stops mattering.
kubernetes: ">=1.30 <1.34"

matrix:
  apiserver: all
  scheduler: all

objects:
  old:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web, revision: old}}
    spec:
      containers: [{name: main}]
  # With fewer nodes than minDomains, a node takes one of the pods that count. So
  # this one fits only if the old revision's pod does not count.
  new:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web, revision: "new-${phase}"}}
    spec:
      containers: [{name: main}]
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          maxSkew: 1
          minDomains: 9
          labelSelector: {matchLabels: {app: web}}
          matchLabelKeys: [revision]

checks:
  - name: a new pod keeps its keys only while the API server's gate is on
    each:
      - create: new
        with: {spec: {schedulingGates: [{name: example.test/held}]}}
      - expect: has(self.spec.topologySpreadConstraints[0].matchLabelKeys) == apiserver
        says: 'A new pod ${has(self.spec.topologySpreadConstraints[0].matchLabelKeys) ? "keeps" : "loses"} its matchLabelKeys.'

  - name: stored keys are honoured only while the scheduler's gate is on
    if: first.apiserver
    setup:
      - create: old
      - expect: condition(self, "PodScheduled") == "True"
      - create: new
        with: {spec: {schedulingGates: [{name: example.test/held}]}}
    finally:
      - patch: {spec: {schedulingGates: null}}
      - if: scheduler
        expect: condition(self, "PodScheduled") == "True"
        says: The scheduler honours stored keys, and the pod fits.
      - if: "!scheduler"
        expect: self.status.conditions.exists(c, c.type == "PodScheduled" && c.?reason.orValue("") == "Unschedulable")
        says: The scheduler ignores stored keys, and the pod is unschedulable.
