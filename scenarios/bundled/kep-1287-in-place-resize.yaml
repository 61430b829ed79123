apiVersion: gatematrix/v1
kind: Scenario
name: kep-1287-in-place-resize
title: A running container's resources can be changed
kep: 1287
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-node/1287-in-place-update-pod-resources/README.md
gate: InPlacePodVerticalScaling
kubernetes: ">=1.33"

matrix:
  apiserver: [on, disable, re-enable]
  kubelet: [off, on, re-enable]

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          resources: {requests: {cpu: 10m}}
          resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]

checks:
  - name: a running pod can be resized only while both gates are on, and does not restart
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True"
        within: 60s
    each:
      # By this field the API server knows that the pod's kubelet can resize.
      - expect: has(self.status.containerStatuses[0].resources) == kubelet
        says: >-
          The kubelet ${has(self.status.containerStatuses[0].resources) ? "reports" : "does not report"} a running container's
          resources.
      - patch: {spec: {containers: [{name: main, resources: {requests: {cpu: "${20 + 10 * phase}m"}}}]}}
        subresource: resize
        rejected: "!apiserver || !kubelet"
        message: could not find the requested resource|without support for resize
        says: 'A resize is ${apiserver && kubelet ? "accepted" : "refused"}.'
      - if: apiserver && kubelet
        expect: self.status.containerStatuses[0].resources.requests.cpu == self.spec.containers[0].resources.requests.cpu
        says: A running pod is resized.
      - expect: self.status.containerStatuses[0].restartCount == 0
        says: The container does not restart.
