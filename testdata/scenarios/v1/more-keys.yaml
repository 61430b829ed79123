# The keys of gatematrix/v1 that every-key.yaml lacks. Add to this file, but change nothing in it.
apiVersion: gatematrix/v1
kind: Scenario
name: more-keys
gate: PodLifecycleSleepAction
matrix: {apiserver: [disable]}

cluster:
  nodeLabels: {topology.kubernetes.io/zone: a}

objects:
  priority: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: shared}, value: 1}
  class: {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: "own-${ns}"}, spec: {controller: example.com/none}}
  config: {apiVersion: v1, kind: ConfigMap, data: {colour: red}}
fixtures: [priority]

checks:
  - name: objects
    each:
      - create: config
        with: {data: {"not a key": x}}
        optional: true
      - create: config
      - expect: self.data.colour == "red"
        says: A new ConfigMap is ${self.data.colour}.
      - if: last
        create: class

  - name: metrics, warnings and outputs
    each:
      - create: config
      - expect: size(warnings) == 0
      - http: {component: apiserver, path: /version}
        save: version
      - metrics: {component: apiserver}
      - expect: 'metric("apiserver_request_total", {"resource": "configmaps", "verb": "POST"}) >= 1 && outputs.version.contains("major")'
