# Pod/web cannot start, and the kubelet then logs its container with the variable.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: main
      image: nginx
      securityContext: {runAsNonRoot: true, runAsUser: 0}
      env: [{name: API_KEY, value: CANARY-env-literal}]
---
apiVersion: v1
kind: Pod
metadata: {name: other}
spec: {hostUsers: true, containers: [{name: main, image: nginx}]}
