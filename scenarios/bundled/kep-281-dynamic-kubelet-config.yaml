apiVersion: gatematrix/v1
kind: Scenario
name: kep-281-dynamic-kubelet-config
title: A kubelet takes its configuration from a ConfigMap, and falls back from a bad one
kep: 281
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/281-dynamic-kubelet-configuration/README.md
gate: DynamicKubeletConfig
kubernetes: "1.23"
exclusive: true # it writes to the Node

sequences:
  restarted: [on, restart]

matrix:
  apiserver: [off, on]
  kubelet: [off, restarted, disable]
  exclude:
    - {apiserver: off, kubelet: off}
    - {apiserver: off, kubelet: disable}

cluster:
  whileOn:
    flags:
      kubelet: {dynamic-config-dir: /var/lib/kubelet/dynamic}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
  # What /configz has just returned, with one value changed to tell the two apart.
  good:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: good}
    data:
      kubelet: >-
        {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        ${toJson(fromJson(output).kubeletconfig).substring(1).replace('"containerLogMaxFiles":5', '"containerLogMaxFiles":7')}
  bad:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: bad}
    data: {kubelet: "not: [a configuration"}

# The kubelet exits on purpose after each change of its source, and is started again. A
# config becomes last-known-good only after a fixed ten minutes, so the fallback is the local file.
checks:
  - name: with both gates on a good config applies and a bad one falls back, while a pod keeps running
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
        save: started
      - http: &configz {component: kubelet, path: /configz}
      - create: good
      - create: bad

      - get: &node {apiVersion: v1, kind: Node, name: "${node}"}
      - patch: {spec: {configSource: {configMap: {namespace: "${ns}", name: good, kubeletConfigKey: kubelet}}}}
      - expect: has(self.spec.configSource) == apiserver
        says: 'The Node ${has(self.spec.configSource) ? "keeps" : "loses"} a new configSource.'
      - if: &both apiserver && kubelet
        expect: self.status.config.active.configMap.name == "good" && !has(self.status.config.error)
        within: 90s
        says: The kubelet applies a good configuration.
      # A kubelet that takes up a source does so in about ten seconds.
      - if: "!(apiserver && kubelet)"
        hold: "!self.?status.?config.?assigned.hasValue()"
        for: 25s
        says: The kubelet takes up no configuration.
      - http: *configz
        until: (fromJson(output).kubeletconfig.containerLogMaxFiles == 7) == (apiserver && kubelet)

      - patch: {spec: {configSource: {configMap: {namespace: "${ns}", name: bad, kubeletConfigKey: kubelet}}}}
    each:
      - get: *node
      - if: *both
        expect: >-
          self.status.config.assigned.configMap.name == "bad" &&
          self.status.config.error.contains("failed to load config") && !has(self.status.config.active)
        within: 90s
        says: The kubelet reports a bad configuration and falls back to its file.
      - http: *configz
        until: fromJson(output).kubeletconfig.containerLogMaxFiles == 5
      - use: pod
      - expect: >-
          condition(self, "Ready") == "True" &&
          self.status.containerStatuses[0].containerID == saved.started.status.containerStatuses[0].containerID
        says: A running pod keeps its container.
