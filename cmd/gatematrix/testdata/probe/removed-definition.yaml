# No release since 1.22 serves this version of a definition.
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec: {group: example.com, version: v1, scope: Namespaced, names: {plural: databases, kind: Database}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
