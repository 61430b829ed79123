apiVersion: gatematrix/v1
kind: Scenario
name: 122028-resize-gate-restarts-containers
title: Enabling in-place resize on the API server alone restarts running containers
source: https://github.com/kubernetes/kubernetes/issues/122028
gate: InPlacePodVerticalScaling
kubernetes: ">=1.29 <1.33" # the kubelet's gate must be off by default

matrix:
  apiserver: [enable]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          resources:
            requests: {cpu: 10m, memory: 16Mi}

checks:
  - name: a pod with requests runs
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
