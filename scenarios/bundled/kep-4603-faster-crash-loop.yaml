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
  # It crashes three times and then stays up, so its status keeps the length of the second back-off.
  # The first would not do: before 1.35, a kubelet that finds a container in a back-off of 1 s
  # looks at its pod again only after 10 to 15 s, unless something else changes.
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
              mkdir /state/third && exit 1
              trap 'exit 0' TERM; sleep 99999 & wait

checks:
  - name: the second back-off is shorter than 20 s only while the gate is on
    each:
      - create: crasher
        restless: true
      - expect: self.status.containerStatuses[0].restartCount >= 2
        within: 90s
      # Each change has the kubelet look again.
      - patch: {metadata: {annotations: {seen: "${self.metadata.resourceVersion}"}}}
        until: self.status.containerStatuses[0].restartCount == 3
        within: 90s
      - expect: condition(self, "Ready") == "True"
      - expect: >-
          self.status.containerStatuses.all(c,
          timestamp(c.state.running.startedAt) - timestamp(c.lastState.terminated.finishedAt) < duration("20s")) == kubelet
        says: >-
          A crashing container backs off the second time for ${self.status.containerStatuses.all(c, timestamp(c.state.running.startedAt) -
          timestamp(c.lastState.terminated.finishedAt) < duration("20s")) ? "less than" : "at least"} 20 s.
