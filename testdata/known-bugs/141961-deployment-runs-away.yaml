apiVersion: gatematrix/v1
kind: Scenario
name: 141961-deployment-runs-away
title: A Deployment whose sleep hook is dropped from its ReplicaSets creates them without end
source: https://github.com/kubernetes/kubernetes/issues/141961
gate: PodLifecycleSleepAction
kubernetes: ">=1.30 <1.34"

matrix:
  apiserver: [disable]

objects:
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector: {matchLabels: {app: sleeper}}
      template:
        metadata: {labels: {app: sleeper}}
        spec:
          containers:
            - name: main
              lifecycle:
                preStop:
                  sleep: {seconds: 1}

checks:
  - name: a Deployment with a sleep hook takes a new template
    setup:
      - create: deployment
      - expect: self.status.availableReplicas == 1
        within: 60s
    finally:
      - patch: {spec: {template: {metadata: {annotations: {changed: "true"}}}}}
