apiVersion: gatematrix/v1
kind: Scenario
name: kep-3243-spread-selector-merge
title: The API server merges matchLabelKeys into a spread constraint's selector
kep: 3243
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-scheduling/3243-respect-pod-topology-spread-after-rolling-upgrades/README.md
gate: MatchLabelKeysInPodTopologySpreadSelectorMerge
kubernetes: ">=1.35"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web, revision: one}}
    spec:
      schedulingGates: [{name: example.test/held}]
      containers: [{name: main}]
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          maxSkew: 1
          labelSelector: {matchLabels: {app: web}}
          matchLabelKeys: [revision]

checks:
  - name: a new pod's selector gains the keys only while the gate is on
    each:
      - create: pod
      - expect: >-
          self.spec.topologySpreadConstraints[0].labelSelector.?matchExpressions.orValue([]).map(e, e.key + "=" + e.values[0]) ==
          (apiserver ? ["revision=one"] : [])
        says: >-
          The selector of a new pod
          ${has(self.spec.topologySpreadConstraints[0].labelSelector.matchExpressions) ? "gains its revision" : "stays as written"}.

  - name: a stored pod keeps its selector and can still be changed
    setup:
      - create: pod
    each:
      - patch: {spec: {activeDeadlineSeconds: "${9000 - phase}"}}
      - expect: has(self.spec.topologySpreadConstraints[0].labelSelector.matchExpressions) == first.apiserver
        says: 'A stored pod with ${first.apiserver ? "a merged" : "an unmerged"} selector accepts an update and keeps it.'
