apiVersion: gatematrix/v1
kind: Scenario
name: kep-3085-pod-ready-to-start-containers
title: A pod condition for a ready sandbox
kep: 3085
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-node/3085-pod-conditions-for-starting-completition-of-sandbox-creation/README.md
gate: PodReadyToStartContainersCondition
kubernetes: ">=1.29"

# No expression names the API server: every row of the grid has to come out the
# same, which shows that its gate makes no difference.
matrix:
  apiserver: all
  kubelet: all

objects:
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
  waiter:
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: main
          volumeMounts: [{name: config, mountPath: /config}]
      volumes:
        - name: config
          configMap: {name: late}
  config:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: late}

checks:
  - name: a pod gains the condition only while the kubelet's gate is on
    each:
      # The pod from before catches up, if it was started without the condition.
      - if: phase > 0 && kubelet
        expect: condition(self, "PodReadyToStartContainers") == "True"
      - if: phase == 0 || kubelet != previous.kubelet
        create: pod
      # Ready comes in a status from the kubelet, which would carry the condition.
      - expect: condition(self, "Ready") == "True"
        within: 60s
      - expect: 'condition(self, "PodReadyToStartContainers") == (kubelet ? "True" : "")'
        says: 'A pod that this kubelet started ${condition(self, "PodReadyToStartContainers") == "" ? "lacks" : "has"} the condition.'

  - name: the condition freezes at True while off, though the pod ends, and is corrected on re-enable
    if: first.kubelet
    setup:
      - create: pod
        with: {spec: {restartPolicy: Never}}
      - expect: condition(self, "Ready") == "True" && condition(self, "PodReadyToStartContainers") == "True"
        within: 60s
    each:
      - if: previous.kubelet && !kubelet
        kill: main
      - if: "!kubelet"
        expect: self.status.phase == "Failed" && condition(self, "PodReadyToStartContainers") == "True"
        says: A pod that ends keeps a stale True.
      - if: kubelet
        expect: 'condition(self, "PodReadyToStartContainers") == (previous.kubelet ? "True" : "False")'
        says: >-
          The condition is ${condition(self, "PodReadyToStartContainers") == "True" ? "True on a running pod" :
          "corrected to False on a pod that has ended"}.

  - name: the condition freezes at False while off, though the pod starts, and is corrected on re-enable
    if: first.kubelet
    setup:
      - create: waiter
      - expect: condition(self, "PodReadyToStartContainers") == "False"
    each:
      - if: previous.kubelet && !kubelet
        create: config
      - use: waiter
      - if: "!kubelet"
        expect: condition(self, "Ready") == "True" && condition(self, "PodReadyToStartContainers") == "False"
        within: 150s # the kubelet retries a failed mount after up to two minutes
        says: A pod that starts at last keeps a stale False.
      - if: kubelet
        expect: 'condition(self, "PodReadyToStartContainers") == (previous.kubelet ? "False" : "True")'
        says: >-
          The condition is ${condition(self, "PodReadyToStartContainers") == "False" ? "False on a pod that waits for a volume" :
          "corrected to True on a pod that has started"}.

  - name: a frozen condition that is removed by hand stays away until re-enable
    if: first.kubelet
    setup:
      - create: pod
      - expect: condition(self, "Ready") == "True" && condition(self, "PodReadyToStartContainers") == "True"
        within: 60s
    each:
      - if: previous.kubelet && !kubelet
        patch: {status: {conditions: [{type: PodReadyToStartContainers, $patch: delete}]}}
        subresource: status
      # A restart makes the kubelet write the status again.
      - if: previous.kubelet && !kubelet
        kill: main
      - if: "!kubelet"
        expect: self.status.containerStatuses[0].restartCount == 1 && condition(self, "Ready") == "True"
        within: 60s
      - expect: 'condition(self, "PodReadyToStartContainers") == (kubelet ? "True" : "")'
        says: >-
          ${condition(self, "PodReadyToStartContainers") == "" ? "A condition that is removed by hand stays away" : previous.kubelet ?
          "A running pod has the condition" : "A condition that was removed by hand comes back"}.
