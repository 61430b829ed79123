# A kubelet that restarts with UserNamespacesSupport still on can start a pod that sets hostUsers.
apiVersion: gatematrix/v1
kind: Scenario
name: 2410-host-users-start-after-a-restart
source: https://github.com/grafana/grafana-operator/issues/2410
gate: UserNamespacesSupport
kubernetes: "1.33"
sequences:
  bounce: [on, restart]
matrix: {kubelet: [bounce]}
objects:
  pod: {apiVersion: v1, kind: Pod, spec: {hostUsers: true, containers: [{name: main}]}}
checks:
  - name: a pod runs
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
