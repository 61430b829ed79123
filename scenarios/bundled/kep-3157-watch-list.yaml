apiVersion: gatematrix/v1
kind: Scenario
name: kep-3157-watch-list
title: A watch can stream the initial list
kep: 3157
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-api-machinery/3157-watch-list/README.md
gate: WatchList
kubernetes: ">=1.35"

matrix:
  apiserver: all

objects:
  settings:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
  replicaset:
    apiVersion: apps/v1
    kind: ReplicaSet
    spec:
      replicas: 0
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main}]}

checks:
  - name: a watch streams the initial list only while the gate is on
    setup:
      - create: settings
    each:
      - http:
          component: apiserver
          path: "/api/v1/namespaces/${ns}/configmaps?watch=true&timeoutSeconds=3&allowWatchBookmarks=true\
            &sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
        rejected: "!apiserver"
        message: sendInitialEvents is forbidden
        says: 'A watch that asks for the initial events is ${apiserver ? "accepted" : "rejected"}.'
      - if: apiserver
        expect: output.matches("(?s)ADDED.*settings.*BOOKMARK.*k8s.io/initial-events-end")
        says: It sends the stored objects, and then a bookmark for their end.

  # The controller manager's informers ask for the stream, so they have to fall back to a list.
  - name: controllers work in either state
    each:
      - create: replicaset
      - expect: self.status.observedGeneration == 1
        says: The controller manager sees a new ReplicaSet.
