# Kubernetes 1.32 no longer serves this FlowSchema's version.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: nginx}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
kind: FlowSchema
metadata: {name: shop-batch}
spec:
  priorityLevelConfiguration: {name: workload-low}
  matchingPrecedence: 8000
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: batch, namespace: shop}}]
      resourceRules: [{verbs: [list], apiGroups: [""], resources: [pods], namespaces: ["*"]}]
