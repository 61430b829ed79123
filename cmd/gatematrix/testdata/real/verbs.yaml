apiVersion: gatematrix/v1
kind: Scenario
name: verbs
title: Every verb and variable, on objects that a healthy gate leaves alone
gate: PodLifecycleSleepAction

sequences:
  bounce: [on, restart]
matrix:
  apiserver: [disable]
  kubelet: [bounce]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: verbs}}
    spec:
      containers:
        - name: main
          command: [sh, -c, "echo hello from $${HOSTNAME}; trap 'exit 0' TERM; sleep 9999 & wait"]
          envFrom: [{secretRef: {name: password}}]
  secret:
    apiVersion: v1
    kind: Secret
    metadata: {name: password}
    stringData: {PASSWORD: correct-horse-battery}
  config:
    apiVersion: v1
    kind: ConfigMap
    data: {where: "${ns}"}
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: main}]}
  job:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, command: [sleep, "20"]}]
  service:
    apiVersion: v1
    kind: Service
    spec: {selector: {app: web}, ports: [{port: 80}]}

checks:
  - name: pods
    setup:
      - create: secret
      - create: pod
      - expect: condition(self, "Ready") == "True" && self.spec.nodeName == node
        save: started
      - logs: main
        until: output.contains("hello from pod-")
      - exec: [sh, -c, "echo $PASSWORD; echo $(touch injected)"]
      - expect: output.startsWith("correct-horse")
      - exec: ["false"]
        rejected: "true"
        message: exit code 1
    finally:
      - kill: main
      - expect: self.status.containerStatuses[0].restartCount == saved.started.status.containerStatuses[0].restartCount + 1
        within: 60s
      - kill: sandbox
      - delete: self
      - expect: has(self.metadata.deletionTimestamp) && elapsed > duration("0s")
      - list: {apiVersion: v1, kind: Pod, labels: {app: verbs}}
      - expect: size(self.items) == 0

  - name: objects
    setup:
      - create: config
        with: {data: {more: "yes"}}
      - expect: self.data.where == ns && self.data.more == "yes"
    each:
      - use: config
      - patch: [{op: add, path: /data/phase, value: "${string(phase)}"}]
        type: json
      - hold: self.data.phase == string(phase)
        for: 1s
      - patch: {data: {"bad key": x}}
        type: merge
        rejected: minor == 33
        message: a valid config key
      - get: {apiVersion: v1, kind: Node, name: "${node}"}
      - expect: first.apiserver && ever.apiserver && previous.apiserver && apiserver == (phase == 0) && kubelet

  - name: components
    each:
      - http: {component: kubelet, path: /configz}
      - expect: fromJson(output).kubeletconfig.featureGates.PodLifecycleSleepAction
      - http: {component: apiserver, path: /no-such-path}
        rejected: "true"
        message: "404"
      - logs: {component: kubelet}
      - expect: size(output.split("Starting kubelet main sync loop")) == 2

  - name: controllers at work are no loop, and a job may finish
    setup:
      - create: deployment
      - create: service
      - create: job
