apiVersion: gatematrix/v1
kind: Scenario
name: env-files-rejected
title: With the gate off, a pod with fileKeyRef is rejected where the field should be dropped
gate: EnvFiles
kubernetes: ">=1.34"

matrix:
  apiserver: [off]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          env:
            - name: GREETING
              valueFrom:
                fileKeyRef: {volumeName: config, path: env, key: GREETING, optional: true}
      volumes:
        - name: config
          emptyDir: {}

checks:
  - name: fileKeyRef is dropped from a new pod
    each:
      - create: pod
      - expect: '!toJson(self.spec).contains("fileKeyRef")'
