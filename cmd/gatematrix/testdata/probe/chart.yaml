# A chart that needs most kinds of stand-in. Every workload must run.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.test}
spec:
  group: shop.test
  scope: Namespaced
  names: {kind: Cart, plural: carts}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: web, namespace: shop}}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: What a customer is about to buy.
          properties: {description: {type: string, description: A note.}}
---
apiVersion: shop.test/v1
kind: Cart
metadata: {name: first}
description: ${empty}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: web}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.prices.shop.test}
spec: {group: prices.shop.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {name: web, namespace: shop}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: shop}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.shop.test
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, nodePort: 30080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      priorityClassName: important
      runtimeClassName: sandboxed
      nodeSelector: {pool: frontend}
      securityContext: {runAsNonRoot: true, sysctls: [{name: net.core.somaxconn, value: "1024"}]}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
      initContainers: [{name: migrate, image: shop.test/web:1, command: [migrate]}]
      containers:
        - name: web
          image: shop.test/web:1
          imagePullPolicy: Always
          ports: [{containerPort: 80, hostPort: 80}]
          resources: {limits: {cpu: "1", memory: 512Gi, nvidia.com/gpu: 1}}
          readinessProbe: {grpc: {port: 80}}
          env:
            - {name: PATH, value: /opt/shop/bin}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}
          volumeMounts:
            - {name: settings, mountPath: /etc/shop.conf, subPath: shop.conf}
            - {name: vault, mountPath: /vault}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: vault, csi: {driver: secrets-store.csi.k8s.io}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {minReplicas: 5, maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: shop}
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      activeDeadlineSeconds: 5
      template:
        spec:
          restartPolicy: Never
          containers: [{name: backup, image: shop.test/backup:1, volumeMounts: [{name: out, mountPath: /out}]}]
          volumes: [{name: out, persistentVolumeClaim: {claimName: backups}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: billing}
spec:
  serviceName: web
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: db
          image: shop.test/db:1
          livenessProbe: {exec: {command: [db, ping]}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Ti}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: billing}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: shop.test/agent:1
          ports: [{containerPort: 9100}]
          volumeMounts:
            - {name: root, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: modules, mountPath: /lib/modules}
            - {name: programs, mountPath: /host-bin}
            - {name: docker, mountPath: /var/run/docker.sock}
            - {name: fuse, mountPath: /dev/fuse}
      volumes:
        - {name: root, hostPath: {path: /}}
        - {name: modules, hostPath: {path: /lib/modules, type: Directory}}
        - {name: programs, hostPath: {path: /usr/libexec/shop, type: DirectoryOrCreate}}
        - {name: docker, hostPath: {path: /var/run/docker.sock, type: Socket}}
        - {name: fuse, hostPath: {path: /dev/fuse, type: CharDevice}}
