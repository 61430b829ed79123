apiVersion: gatematrix/v1
kind: Scenario
name: kep-4381-dynamic-resource-allocation
title: Dynamic resource allocation and its API group
kep: 4381
source: https://github.com/kubernetes/enhancements/blob/6f81638a0cb170dcc8e023aa5116ed261e6b8ad7/keps/sig-node/4381-dra-structured-parameters/README.md
gate: DynamicResourceAllocation
kubernetes: ">=1.32 <1.34"

matrix:
  apiserver: all

# The API group has a switch of its own, which an administrator flips with the gate.
cluster:
  whileOn:
    runtimeConfig: {resource.k8s.io/v1beta1: "true"}

objects:
  claim:
    apiVersion: resource.k8s.io/v1beta1
    kind: ResourceClaim
    metadata: {name: gpu}
    spec:
      devices:
        requests: [{name: gpu, deviceClassName: gpu.example.test}]
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      resourceClaims: [{name: gpu, resourceClaimName: gpu}]
      containers:
        - name: main
          resources: {claims: [{name: gpu}]}

checks:
  - name: a stored claim is not served while the feature is off, and then reappears
    if: first.apiserver
    setup:
      - create: claim
        save: original
    each:
      - http: {component: apiserver, path: "/apis/resource.k8s.io/v1beta1/namespaces/${ns}/resourceclaims/gpu"}
        rejected: "!apiserver"
        message: "404"
        says: 'The API for claims is ${apiserver ? "served" : "not served"}.'
      - if: apiserver
        expect: fromJson(output).metadata.uid == saved.original.metadata.uid
        says: A stored claim is served.

  - name: a new pod keeps its claims only while the gate is on
    each:
      - create: pod
      - expect: has(self.spec.resourceClaims) == apiserver
        says: 'A new pod ${has(self.spec.resourceClaims) ? "keeps" : "loses"} its claims.'
