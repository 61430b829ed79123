# What kubectl get prints, with made-up credentials.
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
  - apiVersion: v1
    kind: Secret
    type: Opaque
    metadata:
      name: db
      namespace: shop
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: |
          {"apiVersion":"v1","kind":"Secret","metadata":{"name":"db","namespace":"shop"},"stringData":{"password":"CANARY-secret-data","old":"CANARY-only-in-annotation"}}
    data: {password: Q0FOQVJZLXNlY3JldC1kYXRh}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: |
          {"apiVersion":"apps/v1","kind":"Deployment","spec":{"template":{"spec":{"containers":[{"env":[{"name":"OLD","value":"CANARY-deploy-annotation"}]}]}}}}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          hostUsers: true
          containers:
            - name: main
              image: nginx
              args: [--token=CANARY-arg]
              env:
                - {name: API_KEY, value: CANARY-env-literal}
                - {name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
