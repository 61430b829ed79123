apiVersion: gatematrix/v1
kind: Scenario
name: kep-4742-topology-labels
title: A pod learns the zone of its node
kep: 4742
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/4742-node-topology-downward-api/README.md
gate: PodTopologyLabelsAdmission
kubernetes: ">=1.35"

matrix:
  apiserver: all

cluster:
  nodeLabels: {topology.kubernetes.io/zone: north}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          env:
            - name: ZONE
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}

checks:
  - name: a new pod learns its zone only while the gate is on
    finally:
      - create: pod
      - &ready
        expect: condition(self, "Ready") == "True"
        within: 60s
      - exec: [sh, -c, "echo zone=$ZONE"]
      - expect: 'output.trim() == (apiserver ? "zone=north" : "zone=")'
        says: 'A new pod reads ${output.contains("north") ? "its zone" : "an empty zone"} from the downward API.'

  - name: a running pod neither loses nor gains the label
    setup:
      - create: pod
      - *ready
    each:
      - expect: self.metadata.?labels[?"topology.kubernetes.io/zone"].hasValue() == first.apiserver
        says: 'A pod that was scheduled with the gate ${first.apiserver ? "on keeps" : "off still lacks"} the label.'
