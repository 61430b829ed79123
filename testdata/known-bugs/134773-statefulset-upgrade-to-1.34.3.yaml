apiVersion: gatematrix/v1
kind: Scenario
name: 134773-statefulset-upgrade-to-1.34.3
title: Upgrading the control plane to 1.34.3 leaves a StatefulSet's pods alone
source: https://github.com/kubernetes/kubernetes/issues/134773

# No gate flips, only the release. The controller manager follows the API server.
sequences:
  upgrade: [off@1.33.4, off@1.34.3]

matrix:
  apiserver: [upgrade]

objects:
  statefulset:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      serviceName: main
      selector: {matchLabels: {app: main}}
      template:
        metadata: {labels: {app: main}}
        spec:
          containers:
            - name: main

checks:
  - name: a StatefulSet runs
    setup:
      - create: statefulset
      - expect: self.status.readyReplicas == 1
        within: 60s
