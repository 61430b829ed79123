apiVersion: gatematrix/v1
kind: Scenario
name: kep-5532-restart-all-containers
title: One container's exit restarts all of a pod's containers
kep: 5532
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/5532-restart-all-containers-on-container-exits/README.md
gate: RestartAllContainersOnContainerExits
kubernetes: ">=1.37"

matrix:
  kubelet: [off, on, enable, disable]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      restartPolicy: Never
      containers:
        - name: main
          restartPolicy: Never
          restartPolicyRules:
            # A killed container exits with 137.
            - {action: RestartAllContainers, exitCodes: {operator: In, values: [137]}}
        - name: other

checks:
  - name: a new pod with the rule is scheduled only while the node declares the feature
    finally:
      - create: pod
      - if: kubelet
        expect: condition(self, "PodScheduled") == "True"
        within: 60s
        says: A new pod with the rule is scheduled.
      - if: "!kubelet"
        expect: self.status.conditions.exists(c, c.?reason.orValue("") == "Unschedulable" && c.message.contains("features"))
        says: A new pod with the rule is unschedulable, since the node does not declare the feature.

  - name: a running pod goes on, and its rule applies only while the gate is on
    if: first.kubelet
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    finally:
      - hold: self.status.phase == "Running"
        for: 10s
      - kill: main
      - if: kubelet
        expect: self.status.containerStatuses.all(c, c.restartCount == 1) && condition(self, "Ready") == "True"
        within: 60s
        says: When one container exits, the rule restarts both.
      - if: "!kubelet"
        expect: self.status.containerStatuses.all(c, c.restartCount == 0 && has(c.state.running) == (c.name == "other"))
        says: When one container exits, the rule is ignored and the other runs on.

known:
  - &stopped
    check: a running pod goes on, and its rule applies only while the gate is on
    if: first.kubelet && !kubelet
    message: self.status.phase == "Running"
    reason: >-
      The KEP says that the rule is ignored. A kubelet that restarts without the gate refuses
      the pod (PodFeatureUnsupported) and stops its containers.
  - <<: *stopped
    invariant: workloads-undisturbed
    message: was stopped
  - <<: *stopped
    invariant: status-holds
    message: loses status.(podIP|hostIP|containerStatuses)$
    reason: When it refuses the pod, the kubelet first writes a status that says Running, but has no addresses and no containers.
