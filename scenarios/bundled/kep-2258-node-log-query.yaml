apiVersion: gatematrix/v1
kind: Scenario
name: kep-2258-node-log-query
title: Querying a node's logs through the kubelet
kep: 2258
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-windows/2258-node-log-query/README.md
gate: NodeLogQuery
kubernetes: ">=1.30"

matrix:
  kubelet: all

# The kubelet refuses this setting without the gate, so the two go together.
cluster:
  whileOn:
    kubeletConfig: {enableSystemLogQuery: true}

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          command: [sh, -c, "echo a line to find; trap 'exit 0' TERM; sleep 99999 & wait"]

checks:
  - name: a query returns the log while the gate is on, and only the folder's index while it is off
    setup: &logged
      - create: pod
      - expect: condition(self, "Ready") == "True"
      - logs: main
        until: output.contains("a line to find")
    each:
      - http:
          component: kubelet
          path: /logs/?query=pods/${ns}_${self.metadata.name}_${self.metadata.uid}/main/0.log
      - expect: &found 'output.contains(kubelet ? "a line to find" : "<a href=\"pods/\">")'
        says: 'A query returns ${output.contains("a line to find") ? "the log" : "only the index of the log folder"}.'

  - name: the file's name may start with a slash, as in the KEP
    setup: *logged
    each:
      - http:
          component: kubelet
          path: /logs/?query=/pods/${ns}_${self.metadata.name}_${self.metadata.uid}/main/0.log
      - expect: *found

known:
  - check: the file's name may start with a slash, as in the KEP
    kubernetes: ">=1.34"
    if: kubelet
    message: path escapes from parent
    reason: The kubelet takes the name for an absolute path, and refuses it as outside its log folder.
