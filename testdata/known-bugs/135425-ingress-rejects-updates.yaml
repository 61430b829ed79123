apiVersion: gatematrix/v1
kind: Scenario
name: 135425-ingress-rejects-updates
title: A stored Ingress rejects every update once relaxed Service names are disabled
source: https://github.com/kubernetes/kubernetes/issues/135425
gate: RelaxedServiceNameValidation
kubernetes: ">=1.34"

matrix:
  apiserver: [disable]

objects:
  ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    spec:
      defaultBackend:
        service: {name: 1abc, port: {number: 80}}

checks:
  - name: an Ingress may name a Service that starts with a digit
    setup:
      - create: ingress
