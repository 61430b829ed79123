apiVersion: gatematrix/v1
kind: Scenario
name: crashloop-max-stops-kubelet
title: A kubelet configured with a maximum restart period exits once its gate is disabled
gate: KubeletCrashLoopBackOffMax
kubernetes: ">=1.32"

matrix:
  kubelet: [disable]

cluster:
  kubeletConfig:
    crashLoopBackOff: {maxContainerRestartPeriod: 30s}

checks:
  - name: the kubelet answers
    each:
      - http: {component: kubelet, path: /healthz}
