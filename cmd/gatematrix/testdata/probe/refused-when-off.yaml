# The Deployment is refused while RelaxedEnvironmentVariableValidation is off.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: nginx, env: [{name: "Logging:Level", value: debug}]}]
