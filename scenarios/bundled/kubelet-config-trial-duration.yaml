apiVersion: gatematrix/v1
kind: Scenario
name: kubelet-config-trial-duration
title: A kubelet ignores the removed configTrialDuration
kubernetes: ">=1.29"

# There is no gate: "on" is a configuration file that still has the field.
matrix:
  kubelet: all

cluster:
  whileOn:
    kubeletConfig:
      configTrialDuration: 10m
      containerLogMaxFiles: 7 # shows that the kubelet has read this file

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main

checks:
  - name: the kubelet leaves the field out and applies the rest of the file
    each:
      - http: {component: kubelet, path: /configz}
      - expect: (fromJson(output).kubeletconfig.containerLogMaxFiles == 7) == kubelet
      - expect: "!has(fromJson(output).kubeletconfig.configTrialDuration)"
        says: >-
          ${fromJson(output).kubeletconfig.containerLogMaxFiles == 7 ?
          "The kubelet leaves the field out and applies the rest of the file" : "The kubelet runs with a file that lacks the field"}.

  - name: the kubelet warns of the field
    each:
      - if: kubelet
        logs: {component: kubelet}
        until: output.matches("lenient decoding.*configTrialDuration")
        says: The kubelet warns of the field in its log.

  - name: a pod keeps running
    setup:
      - create: pod
    each:
      - expect: condition(self, "Ready") == "True" && self.status.containerStatuses[0].restartCount == 0
        within: 60s
        says: A running pod stays Ready and does not restart.
