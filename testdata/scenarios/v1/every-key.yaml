# Every key of gatematrix/v1. Files that load today must load in every later version,
# so add to this one but change nothing in it.
apiVersion: gatematrix/v1
kind: Scenario
name: every-key
title: A sample of the whole format
kep: 3960
source: https://github.com/kubernetes/enhancements/tree/master/keps/sig-node/3960-pod-lifecycle-sleep-action
gate: [PodLifecycleSleepAction, PodLifecycleSleepActionAllowZero]
kubernetes: ">=1.33 <1.34"
unreleased: false
exclusive: true

sequences:
  late: [off, off, on]
  bounce: [on, restart]
  upgrade: [off@1.32.3, on@1.33.4]

matrix:
  apiserver: [on, late]
  controllerManager: [on]
  scheduler: [on]
  kubelet: [bounce, upgrade]
  kubelet2: [off]
  exclude:
    - {apiserver: late, kubelet: upgrade}

cluster:
  emulatedVersion: "1.33"
  gates: {PodDeletionCost: true}
  runtimeConfig: {storage.k8s.io/v1beta1: true}
  flags:
    apiserver: {event-ttl: 2h}
  kubeletConfig: {serializeImagePulls: no}
  whileOn:
    gates: {ContainerCheckpoint: false}
    runtimeConfig: {networking.k8s.io/v1beta1: true}
    flags:
      kubelet: {v: 3}
    kubeletConfig: {containerLogMaxFiles: 7}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    metadata:
      labels: {app: sample}
    spec:
      enableServiceLinks: no
      containers:
        - name: main
          command: [sh, -c, "echo $${HOSTNAME} in ${ns}; trap 'exit 0' TERM; sleep 86400 & wait"]
      volumes:
        - name: config
          configMap: {name: config, optional: yes, defaultMode: 0644}
  config:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "config-${phase}"}
    data: {minor: "${string(minor)}"}
  priority:
    apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    value: 1

checks:
  - name: pods
    if: first.kubelet || !kubelet2
    setup:
      - create: pod
        with: {spec: {nodeName: "${node2}"}}
        type: merge
        restless: true
      - expect: condition(self, "Ready") == "True"
        within: 60s
        save: started
    each:
      - exec: [echo, "${phase}"]
        container: main
      - expect: output.trim() == string(phase) && elapsed < duration("30s")
      - logs: main
        until: output.contains(ns)
        within: 20s
      - patch: [{op: add, path: /metadata/labels/phase, value: "${string(phase)}"}]
        type: json
      - patch: {status: {conditions: [{type: Sampled, status: "True"}]}}
        subresource: status
      - hold: self.metadata.uid == saved.started.metadata.uid
        for: 1s
    finally:
      - kill: main
      - expect: self.status.containerStatuses[0].restartCount == 1
        once: true
      - kill: sandbox
      - delete: self

  - name: other objects and components
    each:
      - create: config
      - get: {apiVersion: v1, kind: Node, name: "${node}"}
      - get: {apiVersion: v1, kind: Service, namespace: default, name: kubernetes}
      - list: {apiVersion: v1, kind: Service, namespace: default, labels: {component: apiserver}}
      - expect: size(self.items) == 1
      - use: config
      - patch: {metadata: {labels: {"not a key": x}}}
        rejected: "true"
        message: Invalid value
      - delete: config
        wait: false
      - if: ever.apiserver || previous.scheduler || controllerManager
        http: {component: apiserver, path: /version}
      - expect: toJson(fromJson(output).major) == '"1"'
      - logs: {component: kubelet}
    finally:
      - create: priority

known:
  - check: pods
    invariant: writes-settle
    if: "!apiserver"
    kubernetes: "<1.30"
    message: pods/status
    reason: A sample, which applies to no release that the scenario runs on.
    url: https://example.com/issues/1
    sometimes: true
