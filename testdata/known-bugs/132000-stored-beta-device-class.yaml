# 1.32 stores a DeviceClass as v1beta1, which 1.34 can decode.
apiVersion: gatematrix/v1
kind: Scenario
name: 132000-stored-beta-device-class
source: https://github.com/kubernetes/kubernetes/pull/132000
gate: DynamicResourceAllocation
exclusive: true
sequences:
  from-1-32: [on@1.32.3, on@1.33.4, on@1.34.3]
matrix: {apiserver: [from-1-32]}
cluster:
  runtimeConfig: {resource.k8s.io/v1alpha3: true, api/beta: true} # 1.32 and 1.33 need v1beta1, which 1.31 lacks
objects:
  class: {apiVersion: resource.k8s.io/v1alpha3, kind: DeviceClass, spec: {}}
checks:
  - name: a DeviceClass is accepted
    setup:
      - create: class
