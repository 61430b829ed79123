# The only pod never starts, because the name of its ConfigMap is misspelt. So no flip is tested under it.
apiVersion: gatematrix/v1
kind: Scenario
name: pod-never-starts
gate: UserNamespacesSupport
kubernetes: "1.33"
matrix: {kubelet: [disable]}
objects:
  pod: {apiVersion: v1, kind: Pod, spec: {hostUsers: true, containers: [{name: main, envFrom: [{configMapRef: {name: setings}}]}]}}
checks:
  - name: a pod survives the flip
    setup:
      - create: pod
