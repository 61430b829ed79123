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
  - name: the limit shortens the back-off only while the gate is on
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

known:
  - invariant: components-start
    if: "!kubelet"
    message: MaxContainerRestartPeriod must not be set
    reason: The kubelet exits instead of returning to the defaults, unless the setting is removed together with the gate.
