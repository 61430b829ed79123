# Made-up credentials in typed Secrets and other places. All of it is valid, and the pod runs.
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {"example.com": {"password": "CANARY-registry"}}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: Q0FOQVJZLWNlcnQ=, tls.key: Q0FOQVJZLWtleQ==}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {app.ini: "[db]\npassword = CANARY-file\n"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations: {nginx.ingress.kubernetes.io/configuration-snippet: 'proxy_set_header Authorization "Bearer CANARY-snippet";'}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: share}
provisioner: example.com/share
parameters: {restuserkey: CANARY-parameter}
mountOptions: [password=CANARY-option]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: databases, kind: Database}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: "self.zone.startsWith('eu')"}]
              properties:
                engine: {type: string, enum: [postgres]}
                zone: {type: string}
                backupEvery: {type: string, format: duration}
                connection: {type: string, pattern: "^postgres://"}
                users: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: example.com/v1
kind: Database
metadata: {name: shop}
spec: {engine: postgres, zone: eu-1, backupEvery: 1h, connection: "postgres://shop:CANARY-url@db/shop", users: [{name: shop, password: CANARY-custom}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations: {kubernetes.io/change-cause: kubectl set env TOKEN=CANARY-cause}
spec:
  imagePullSecrets: [{name: registry}]
  volumes: [{name: data, emptyDir: {}}, {name: tls, secret: {secretName: tls}}]
  containers:
    - name: main
      image: nginx
      env: [{name: TENANT, value: CANARY-tenant}, {name: FOLDER, value: $(TENANT)/logs}]
      volumeMounts: [{name: data, mountPath: /data, subPathExpr: $(FOLDER)}, {name: tls, mountPath: /tls}]
      livenessProbe: {httpGet: {port: 80, path: "/health?token=CANARY-query", httpHeaders: [{name: Authorization, value: CANARY-header}]}}
