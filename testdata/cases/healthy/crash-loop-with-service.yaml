# A pod that keeps crashing has its status written at ever longer pauses. That is its own doing, and no loop of Kubernetes'.
apiVersion: gatematrix/v1
kind: Scenario
name: crash-loop-with-service
gate: PodLifecycleSleepAction
matrix: {kubelet: [on]}
objects:
  service: {apiVersion: v1, kind: Service, spec: {selector: {app: web}, ports: [{port: 80}]}}
  pod:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, command: [sh, -c, exit 1]}]}
checks:
  - name: a pod crashes again and again
    setup:
      - create: service
      - create: pod
      - expect: self.status.containerStatuses[0].restartCount >= 4
        within: 150s
