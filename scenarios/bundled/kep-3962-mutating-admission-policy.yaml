apiVersion: gatematrix/v1
kind: Scenario
name: kep-3962-mutating-admission-policy
title: Mutating admission policies written in CEL
kep: 3962
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-api-machinery/3962-mutating-admission-policies/README.md
gate: MutatingAdmissionPolicy
kubernetes: ">=1.32"

# Policies are cluster-scoped, so each case needs a cluster. These two pass through every flip.
exclusive: true
matrix:
  apiserver: [enable, re-enable]

# The API stays served, so that it is the gate alone that stops the policy.
cluster:
  runtimeConfig:
    admissionregistration.k8s.io/v1alpha1: "true"
    admissionregistration.k8s.io/v1beta1: "true"

objects:
  policy:
    apiVersion: "admissionregistration.k8s.io/${minor < 34 ? 'v1alpha1' : 'v1beta1'}"
    kind: MutatingAdmissionPolicy
    metadata: {name: stamp}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        objectSelector: {matchLabels: {stamp: wanted}}
        resourceRules:
          - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: 'Object{data: {"stamped": "yes"}}'}
  binding:
    apiVersion: "admissionregistration.k8s.io/${minor < 34 ? 'v1alpha1' : 'v1beta1'}"
    kind: MutatingAdmissionPolicyBinding
    spec: {policyName: stamp}
  settings:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels: {stamp: wanted}

checks:
  - name: a stored policy mutates new objects only while the gate is on
    setup:
      - create: policy
      - create: binding
    each:
      # Admission loads policies in the background, so an early create would escape one.
      - use: binding
      - hold: self.spec.policyName == "stamp"
        for: 5s
      - create: settings
        until: has(self.data) == apiserver
        says: 'A stored policy ${has(self.data) ? "mutates" : "does not mutate"} a new object.'
