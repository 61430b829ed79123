# The kubelet of 1.31 has no plugin for cephfs or rbd. It still has one for nfs.
apiVersion: apps/v1
kind: Deployment
metadata: {name: files}
spec:
  selector: {matchLabels: {app: files}}
  template:
    metadata: {labels: {app: files}}
    spec:
      containers:
        - name: main
          image: example.com/files:1
          volumeMounts: [{name: backup, mountPath: /backup}, {name: data, mountPath: /data}]
      volumes:
        - {name: backup, nfs: {server: 192.0.2.1, path: /backup}}
        - {name: data, cephfs: {monitors: ["192.0.2.2:6789"]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  rbd: {monitors: ["192.0.2.2:6789"], image: disk}
