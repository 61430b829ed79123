apiVersion: gatematrix/v1
kind: Scenario
name: review
gate: PodLifecycleSleepAction
matrix: {apiserver: [on]}
objects:
  review:
    apiVersion: authorization.k8s.io/v1
    kind: SubjectAccessReview
    spec:
      user: somebody
      resourceAttributes: {verb: get, resource: pods}
checks:
  - name: the answer is self
    each:
      - create: review
      - expect: "!self.status.allowed"
        says: "Allowed: ${self.status.allowed}."
