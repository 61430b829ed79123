apiVersion: gatematrix/v1
kind: Scenario
name: kep-3015-traffic
title: Traffic to a Service stays on its node
kep: 3015
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-network/3015-prefer-same-node/README.md
gate: PreferSameTrafficDistribution
kubernetes: ">=1.33"

# The kubelets have no part in the feature: the second one is there for its node.
matrix:
  apiserver: [on]
  controllerManager: [on, disable]
  kubelet2: [on]
  proxy: [on, disable, re-enable]

objects:
  service:
    apiVersion: v1
    kind: Service
    spec:
      selector: {app: server}
      ports: [{port: 80}]
      trafficDistribution: PreferSameNode
  server:
    apiVersion: v1
    kind: Pod
    metadata: {name: near, labels: {app: server}}
    spec:
      nodeName: ${node}
      terminationGracePeriodSeconds: 1
      containers: [{name: main, command: [httpd, -f, -h, /etc]}]
  client:
    apiVersion: v1
    kind: Pod
    spec:
      nodeName: ${node}
      containers: [{name: main}]

checks:
  - name: requests stay on their node only while the controller manager's gate and kube-proxy's are on
    setup:
      - create: server
        with: {metadata: {name: far}, spec: {nodeName: "${node2}"}}
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - create: server
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - create: client
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - create: service
        save: service
    each:
      - list: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice}
      - expect: >-
          self.items.map(slice, size(slice.endpoints)) == [2] &&
          self.items[0].endpoints.all(e, e.?hints.?forNodes.hasValue() == controllerManager)
        says: 'The endpoints ${controllerManager ? "have" : "lack"} node hints.'
      # Each server answers with its name. Without a preference, 30 requests all reach the near one once in a billion times.
      - use: client
      - exec: [sh, -c, 'for i in $(seq 30); do timeout 1 wget -qO- "http://$0/hostname" || break; done', "${saved.service.spec.clusterIP}"]
        until: size(output.trim().split("\n")) == 30 && output.contains("near") && output.contains("far") != (controllerManager && proxy)
        says: 'Of 30 requests to the Service, ${output.contains("far") ? "some go to the other node" : "all stay on their node"}.'
