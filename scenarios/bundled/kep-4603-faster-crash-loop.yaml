apiVersion: gatematrix/v1
kind: Scenario
name: kep-4603-faster-crash-loop
title: A crash loop backs off from 1 s instead of 10 s
kep: 4603
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/4603-tune-crashloopbackoff/README.md
gate: ReduceDefaultCrashLoopBackOffDecay
kubernetes: ">=1.33"

matrix:
  kubelet: all

objects:
  # It crashes twice and then stays up, so its status keeps the length of the one back-off.
  crasher:
    apiVersion: v1
    kind: Pod
    spec:
      volumes: [{name: state, emptyDir: {}}]
      containers:
        - name: main
          volumeMounts: [{name: state, mountPath: /state}]
          command:
            - sh
            - -c
            - |
              mkdir /state/first && exit 1
              mkdir /state/second && exit 1
              trap 'exit 0' TERM; sleep 99999 & wait

checks:
  - name: the first back-off is shorter than 10 s only while the gate is on
    each:
      - create: crasher
        restless: true
      - expect: self.status.containerStatuses[0].restartCount == 2 && condition(self, "Ready") == "True"
        within: 90s
      - expect: >-
          self.status.containerStatuses.all(c,
          timestamp(c.state.running.startedAt) - timestamp(c.lastState.terminated.finishedAt) < duration("10s")) == kubelet
        says: >-
          A crashing container first backs off for ${self.status.containerStatuses.all(c, timestamp(c.state.running.startedAt) -
          timestamp(c.lastState.terminated.finishedAt) < duration("10s")) ? "less than" : "at least"} 10 s.
