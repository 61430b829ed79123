apiVersion: gatematrix/v1
kind: Scenario
name: slow
title: A phase that lasts long enough to be disturbed
gate: PodLifecycleSleepAction

matrix:
  apiserver: [off, on]

objects:
  config: {apiVersion: v1, kind: ConfigMap}

checks:
  - name: nothing happens
    each:
      - create: config
      - hold: "!has(self.data)"
        for: 6s
