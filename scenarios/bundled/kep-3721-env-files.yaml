apiVersion: gatematrix/v1
kind: Scenario
name: kep-3721-env-files
title: Environment variables from a file in the pod
kep: 3721
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/3721-support-for-env-files/README.md
gate: EnvFiles
kubernetes: ">=1.34"

matrix:
  apiserver: [on, disable]
  kubelet: [on, disable, re-enable]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      volumes: [{name: config, emptyDir: {}}]
      initContainers:
        - name: write
          # 1.34 takes the quotes for part of the value. 1.37 refuses a value without them.
          command: [sh, -c, "echo \"GREETING='hello'\" > /config/env"]
          volumeMounts: [{name: config, mountPath: /config}]
      containers:
        - name: main
          env:
            - name: GREETING
              valueFrom:
                fileKeyRef: {volumeName: config, path: env, key: GREETING}

checks:
  - name: a new pod keeps the reference only while the API server's gate is on
    each:
      - create: pod
        with: {spec: {schedulingGates: [{name: example.test/held}]}}
      - expect: toJson(self.spec).contains("fileKeyRef") == apiserver
        says: 'A new pod ${toJson(self.spec).contains("fileKeyRef") ? "keeps" : "loses"} its fileKeyRef.'

  - name: a restarted container has the variable only while the kubelet's gate is on
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    finally:
      - exec: [env]
      - expect: output.matches("GREETING=.?hello")
        says: A running container keeps the variable.
      - kill: main
      - expect: self.status.containerStatuses[0].restartCount == 1 && condition(self, "Ready") == "True"
        within: 60s
      - exec: [env]
      - expect: output.matches("GREETING=.?hello") == kubelet
        says: 'A restarted container ${output.matches("GREETING=.?hello") ? "gets" : "lacks"} the variable.'

known:
  - check: a new pod keeps the reference only while the API server's gate is on
    if: "!apiserver"
    message: must specify one of
    reason: The API server drops the reference, and then rejects the pod for the empty valueFrom that is left.
