apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: digits}
spec:
  defaultBackend:
    service: {name: 1abc, port: {number: 80}}
