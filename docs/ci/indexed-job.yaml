# Runs the bundled scenarios in four pods, on the local provider. Kubernetes
# gives each its JOB_COMPLETION_INDEX, which gatematrix takes as its shard's.
# It needs a ReadWriteMany claim named gatematrix-results, and privileged pods.
apiVersion: batch/v1
kind: Job
metadata:
  name: gatematrix
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A failed shard is not run again, and does not stop the others.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 7200
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      containers:
        - name: shard
          image: golang:1.26
          command: [bash, -ec]
          args:
            - |
              apt-get update
              apt-get install -y --no-install-recommends containerd runc containernetworking-plugins iptables busybox-static
              go install github.com/gatematrix/gatematrix/cmd/gatematrix@latest
              exec gatematrix run --provider local --shard-count 4 --out "/results/shard-$JOB_COMPLETION_INDEX"
          securityContext:
            privileged: true
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {cpu: "2", memory: 6Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
            # containerd's overlays cannot sit on the container's own overlay.
            - {name: clusters, mountPath: /tmp}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: gatematrix-results
        - name: clusters
          emptyDir: {}
