# Pod/web and the Deployment cannot start, and the kubelet then logs their containers with the variable.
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - name: main
          image: nginx
          args: [--token=CANARY-arg]
          securityContext: {runAsNonRoot: true, runAsUser: 0}
          env: [{name: SETTINGS, value: "{\"password\": \"CANARY-<quoted>\"}\nCANARY-second-line"}]
