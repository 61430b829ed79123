# A known entry for the status loop of KEP-5067 must not hide another real bug of the same pod: with hostUsers, it cannot start again.
apiVersion: gatematrix/v1
kind: Scenario
name: known-hides-another-bug
gate: PodObservedGenerationTracking
kubernetes: "1.33"
matrix: {apiserver: [off], kubelet: [enable]}
cluster:
  whileOn:
    gates: {UserNamespacesSupport: false}
objects:
  pod: {apiVersion: v1, kind: Pod, spec: {hostUsers: true, containers: [{name: main}]}}
checks:
  - name: a pod runs
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 90s
known:
  - invariant: writes-settle
    if: kubelet && !apiserver
    message: kubelet keeps writing pods/status
    reason: The kubelet rewrites observedGeneration, which the API server drops.
