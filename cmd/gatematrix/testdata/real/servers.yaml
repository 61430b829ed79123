apiVersion: gatematrix/v1
kind: Scenario
name: servers
title: Two API servers that disagree, with a file, an image, a fixture, a warning and a metric
gate: PodLifecycleSleepAction

matrix: {apiserver: [on], apiserver2: [off]}

cluster:
  nodeLabels: {example.com/rack: a}
  files:
    admission.yaml:
      apiVersion: apiserver.config.k8s.io/v1
      kind: AdmissionConfiguration
      plugins:
        - name: PodSecurity
          configuration: {apiVersion: pod-security.admission.config.k8s.io/v1, kind: PodSecurityConfiguration, defaults: {warn: restricted}}
  flags: {apiserver2: {admission-control-config-file: admission.yaml}}

images:
  own: {program: BUSYBOX}

objects:
  urgent: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 7}
  template:
    apiVersion: v1
    kind: PodTemplate
    template:
      spec:
        containers: [{name: main, lifecycle: {preStop: {sleep: {seconds: 1}}}}]
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      priorityClassName: urgent
      nodeSelector: {example.com/rack: a}
      restartPolicy: Never
      containers: [{name: main, image: own, args: [echo, hello]}]
fixtures: [urgent]

checks:
  - name: each server answers in its own way
    each:
      - create: template
      - expect: has(self.template.spec.containers[0].lifecycle) && size(warnings) == 0
      - {create: template, via: apiserver2}
      - expect: '!has(self.template.spec.containers[0].lifecycle) && warnings[0].contains("PodSecurity")'
      - metrics: {component: apiserver2}
      - expect: 'metric("apiserver_request_total", {"resource": "podtemplates", "verb": "POST", "code": 201}) == 1'

  - name: an image of its own runs
    each:
      - create: pod
      - {expect: self.status.phase == "Succeeded" && self.spec.priority == 7, within: 90s}
      - logs: main
      - expect: output == "hello\n"

  - name: a missing image
    each:
      - {create: pod, with: {spec: {containers: [{name: main, image: absent, imagePullPolicy: Never}]}}}
      - {expect: self.status.phase == "Succeeded", within: 10m}
