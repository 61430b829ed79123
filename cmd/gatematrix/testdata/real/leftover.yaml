apiVersion: gatematrix/v1
kind: Scenario
name: leftover
title: A condition that stays when its gate goes off
gate: PodReadyToStartContainersCondition

matrix:
  kubelet: [disable]

objects:
  pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main}]}}

checks:
  - name: pods run
    each:
      - create: pod
      - expect: condition(self, "Ready") == "True"
