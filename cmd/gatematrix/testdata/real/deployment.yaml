# As `kubectl get -o yaml` prints it.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
      uid: 0b0e5c6a-52c1-4b0a-8f43-1f1d3c9e7a10
      resourceVersion: "812"
      annotations: {deployment.kubernetes.io/revision: "3"}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {creationTimestamp: null, labels: {app: web}}
        spec:
          containers:
            - name: web
              image: nginx:1.27
              readinessProbe: {httpGet: {port: 80}}
              lifecycle: {preStop: {sleep: {seconds: 1}}}
    status: {replicas: 1}
