apiVersion: gatematrix/v1
kind: Scenario
name: kep-5593-crash-loop-maximum
title: A node's own limit on the crash loop back-off
kep: 5593
source: https://github.com/kubernetes/enhancements/blob/363d884be5f231049767237926dfade5febdd4ca/keps/sig-node/5593-configure-the-max-crashloopbackoff-delay/README.md
gate: KubeletCrashLoopBackOffMax
kubernetes: ">=1.32"

matrix:
  kubelet: all

# The setting stays when the gate goes, since the KEP promises a return to the defaults.
cluster:
  kubeletConfig:
    crashLoopBackOff: {maxContainerRestartPeriod: 1s}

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
  - name: the limit shortens the back-off only while the gate is on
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

known:
  - invariant: components-start
    if: "!kubelet"
    message: MaxContainerRestartPeriod must not be set
    reason: The kubelet exits instead of returning to the defaults, unless the setting is removed together with the gate.
