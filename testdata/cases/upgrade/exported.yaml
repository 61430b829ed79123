# A kubeadm cluster's three ConfigMaps, as kubectl exports them. The test cluster must start with all that it takes from them.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: kubeadm-config, namespace: kube-system, resourceVersion: "207"}
    data:
      ClusterConfiguration: |
        apiVersion: kubeadm.k8s.io/v1beta4
        kind: ClusterConfiguration
        apiServer:
          certSANs: [localhost, 127.0.0.1]
          extraArgs:
            - {name: runtime-config, value: ""}
            - {name: authorization-mode, value: "Node,RBAC"}
            - {name: anonymous-auth, value: "false"}
            - {name: oidc-issuer-url, value: "https://login.example.com"}
            - {name: oidc-client-id, value: kubernetes}
            - {name: profiling, value: "false"}
            - {name: service-node-port-range, value: 20000-22767}
            - {name: enable-admission-plugins, value: "NodeRestriction,DenyServiceExternalIPs"}
        certificatesDir: /etc/kubernetes/pki
        clusterName: shop
        controlPlaneEndpoint: shop.example.com:6443
        controllerManager:
          extraArgs:
            - {name: allocate-node-cidrs, value: "true"}
            - {name: bind-address, value: 0.0.0.0}
            - {name: terminated-pod-gc-threshold, value: "100"}
        dns: {}
        etcd: {local: {dataDir: /var/lib/etcd}}
        kubernetesVersion: v1.33.4
        networking: {dnsDomain: cluster.local, podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/16}
        scheduler: {}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: kubelet-config, namespace: kube-system}
    data:
      kubelet: |
        apiVersion: kubelet.config.k8s.io/v1beta1
        kind: KubeletConfiguration
        authentication: {anonymous: {enabled: false}, webhook: {cacheTTL: 0s, enabled: true}, x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
        authorization: {mode: Webhook}
        cgroupDriver: systemd
        clusterDNS: [10.96.0.10]
        clusterDomain: cluster.local
        containerRuntimeEndpoint: ""
        cpuManagerReconcilePeriod: 0s
        crashLoopBackOff: {}
        evictionHard: {memory.available: 100Mi}
        featureGates: {RotateKubeletServerCertificate: true}
        fileCheckFrequency: 0s
        healthzBindAddress: 127.0.0.1
        healthzPort: 10248
        imageMinimumGCAge: 0s
        logging: {flushFrequency: 0, verbosity: 0}
        maxPods: 2
        memorySwap: {swapBehavior: LimitedSwap}
        singleProcessOOMKill: false
        nodeStatusReportFrequency: 0s
        nodeStatusUpdateFrequency: 0s
        rotateCertificates: true
        runtimeRequestTimeout: 0s
        seccompDefault: true
        serverTLSBootstrap: true
        shutdownGracePeriod: 0s
        staticPodPath: /etc/kubernetes/manifests
        streamingConnectionIdleTimeout: 0s
        syncFrequency: 0s
        volumeStatsAggPeriod: 0s
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: kube-proxy, namespace: kube-system}
    data:
      config.conf: |
        apiVersion: kubeproxy.config.k8s.io/v1alpha1
        kind: KubeProxyConfiguration
        clusterCIDR: 10.244.0.0/16
        featureGates: {ServiceTrafficDistribution: true}
        mode: ipvs
      kubeconfig.conf: |
        apiVersion: v1
        kind: Config
