apiVersion: gatematrix/v1
kind: Scenario
name: demo
title: A pod can be created
gate: PodLifecycleSleepAction
kubernetes: ">=1.30 <1.34"
matrix: {apiserver: all, kubelet: all}
objects:
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main}]}}
checks:
  - name: a pod is accepted
    each:
      - create: pod
