# Two presubmits that share one run between them, on the local provider.
# gatematrix writes to $ARTIFACTS, where Prow finds junit_gatematrix.xml.
presubmits:
  example/project:
    - &shard
      name: pull-project-gatematrix-0
      always_run: true
      decorate: true
      decoration_config:
        timeout: 1h
        # After the interrupt, gatematrix writes its reports and removes its clusters.
        grace_period: 2m
      spec:
        containers:
          - image: golang:1.26
            command: [bash, -ec]
            args:
              - |
                apt-get update
                apt-get install -y --no-install-recommends containerd runc containernetworking-plugins iptables busybox-static
                # Prow sets GOPATH, whose bin folder is not on the image's PATH.
                GOBIN=/usr/local/bin go install github.com/gatematrix/gatematrix/cmd/gatematrix@latest
                # The index is the end of the job's name.
                exec gatematrix run ./scenarios --provider local --shard-index "${JOB_NAME##*-}" --shard-count 2
            securityContext:
              privileged: true
            resources:
              requests: {cpu: "4", memory: 8Gi}
              limits: {cpu: "4", memory: 8Gi}
            volumeMounts:
              # containerd's overlays cannot sit on the container's own overlay.
              - {name: clusters, mountPath: /tmp}
        volumes:
          - name: clusters
            emptyDir: {}
    - <<: *shard
      name: pull-project-gatematrix-1
