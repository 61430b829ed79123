apiVersion: gatematrix/v1
kind: Scenario
name: kep-4369-relaxed-env-names
title: Almost any printable character in the name of an environment variable
kep: 4369
source: https://github.com/kubernetes/enhancements/blob/6f81638a0cb170dcc8e023aa5116ed261e6b8ad7/keps/sig-node/4369-allow-special-characters-environment-variable/README.md
gate: RelaxedEnvironmentVariableValidation
kubernetes: ">=1.30 <1.34"

matrix:
  apiserver: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      containers:
        - name: main
          env: [{name: "Logging:Level", value: debug}]
  template:
    apiVersion: v1
    kind: PodTemplate
    template:
      spec:
        containers:
          - name: main
            image: never.test/pulled
            env: [{name: "Logging:Level", value: debug}]

checks:
  - name: a new pod may use a relaxed name only while the gate is on
    each:
      - create: pod
        rejected: "!apiserver"
        message: a valid environment variable name must consist of
        says: 'A new pod with a relaxed name is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored relaxed name can still get a new value
    if: first.apiserver
    setup:
      - create: template
    each:
      - patch: [{op: replace, path: /template/spec/containers/0/env/0/value, value: "level-${phase}"}]
        type: json
        says: A stored relaxed name takes a new value.

  - name: an update may bring in an object's first relaxed name only while the gate is on
    setup:
      - create: template
        with: [{op: replace, path: /template/spec/containers/0/env/0/name, value: LEVEL}]
        type: json
    finally:
      - patch: [{op: replace, path: /template/spec/containers/0/env/0/name, value: "Logging:Level"}]
        type: json
        rejected: "!apiserver"
        message: a valid environment variable name must consist of
        says: >-
          An update that brings in an object's first relaxed name is ${apiserver ? "accepted" : "rejected"}.
