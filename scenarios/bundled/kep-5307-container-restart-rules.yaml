apiVersion: gatematrix/v1
kind: Scenario
name: kep-5307-container-restart-rules
title: Rules that restart a container by its exit code
kep: 5307
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/5307-container-restart-policy/README.md
gate: ContainerRestartRules
kubernetes: ">=1.34"

matrix:
  apiserver: all
  kubelet: all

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
            - {action: Restart, exitCodes: {operator: In, values: [137]}}

checks:
  - name: a new pod keeps its rules only while the API server's gate is on
    each:
      - create: pod
        with: {spec: {schedulingGates: [{name: example.test/held}]}}
      - expect: has(self.spec.containers[0].restartPolicyRules) == apiserver
        says: 'A new pod ${has(self.spec.containers[0].restartPolicyRules) ? "keeps" : "loses"} its rules.'

  - name: a stored rule restarts its container only while the kubelet's gate is on
    if: first.apiserver
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    finally:
      - kill: main
      - if: kubelet
        expect: self.status.containerStatuses[0].restartCount == 1 && condition(self, "Ready") == "True"
        says: A stored rule restarts its container.
      - if: "!kubelet"
        expect: self.status.phase == "Failed" && self.status.containerStatuses[0].restartCount == 0
        says: A stored rule is ignored, and the pod fails with its container.

known:
  - &refused
    check: a stored rule restarts its container only while the kubelet's gate is on
    kubernetes: "1.34"
    if: kubelet && !apiserver && first.apiserver
    message: restartCount == 1
    reason: >-
      The kubelet restarts the container, but an API server with the gate off ignores the stored rule and
      refuses every status that says so. The pod shows as terminated while it runs.
  - <<: *refused
    invariant: writes-settle
    message: pods/status .* refused with 422
    sometimes: true # only where that phase is the last, in which the container is killed
