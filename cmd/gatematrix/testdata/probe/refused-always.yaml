# The Service is refused in every state.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 99999}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {a: b}
