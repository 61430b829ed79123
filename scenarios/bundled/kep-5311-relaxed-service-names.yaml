apiVersion: gatematrix/v1
kind: Scenario
name: kep-5311-relaxed-service-names
title: A Service's name may start with a digit
kep: 5311
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-network/5311-relaxed-validation-for-service-names/README.md
gate: RelaxedServiceNameValidation
kubernetes: ">=1.34"

matrix:
  apiserver: all

objects:
  service:
    apiVersion: v1
    kind: Service
    metadata: {name: "${phase}st"}
    spec:
      ports: [{port: 80}]
  routed:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      rules:
        - http:
            paths:
              - path: /
                pathType: Prefix
                backend: {service: {name: 1st, port: {number: 80}}}
  fallback:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      defaultBackend: {service: {name: 1st, port: {number: 80}}}

checks:
  - name: a new Service may start with a digit only while the gate is on
    each:
      - create: service
        rejected: "!apiserver"
        message: DNS-1035 label
        says: 'A new Service whose name starts with a digit is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored Service can still be changed
    if: first.apiserver
    setup:
      - create: service
    each:
      - patch: {spec: {ports: [{port: "${8080 + phase}"}]}}
        type: merge
        says: A stored Service with such a name accepts an update.

  - name: a new Ingress may route to such a Service only while the gate is on
    each:
      - create: routed
        rejected: "!apiserver"
        message: DNS-1035 label
        says: 'A new Ingress that routes to such a Service is ${apiserver ? "accepted" : "rejected"}.'

  - name: a stored Ingress keeps such a Service as its default backend
    if: first.apiserver
    setup:
      - create: fallback
    each:
      - expect: self.spec.defaultBackend.service.name == "1st"
        says: A stored Ingress keeps such a Service as its default backend.

known:
  - invariant: objects-stay-valid
    check: a stored Ingress keeps such a Service as its default backend
    kubernetes: "<1.35"
    if: "!apiserver"
    message: spec.defaultBackend.service.name
    reason: Validation looks for a relaxed name in the stored rules but not in the default backend, so every update is rejected.
    url: https://github.com/kubernetes/kubernetes/issues/135425
