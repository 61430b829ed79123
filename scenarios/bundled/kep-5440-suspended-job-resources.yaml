apiVersion: gatematrix/v1
kind: Scenario
name: kep-5440-suspended-job-resources
title: A suspended Job's resources can be changed
kep: 5440
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-apps/5440-mutable-job-pod-resource-updates/README.md
gate: MutablePodResourcesForSuspendedJobs
kubernetes: ">=1.37"

matrix:
  apiserver: all

objects:
  job:
    apiVersion: batch/v1
    kind: Job
    spec:
      suspend: true
      template:
        spec:
          restartPolicy: Never
          schedulingGates: [{name: example.test/held}]
          containers:
            - name: main
              resources: {requests: {cpu: 10m}}

checks:
  - name: a suspended Job's resources can be changed only while the gate is on
    setup:
      - create: job
    each:
      - patch: {spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: "${20 + phase}m"}}}]}}}}
        rejected: "!apiserver"
        message: field is immutable
        says: 'A change to the resources of a suspended Job is ${apiserver ? "accepted" : "rejected"}.'

  - name: a change that was accepted reaches the pods, whatever the gate becomes
    if: first.apiserver
    setup:
      - create: job
      - patch: &more {spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 50m}}}]}}}}
    finally:
      - patch: {spec: {suspend: false}}
      - list: {apiVersion: v1, kind: Pod}
      - expect: self.items.map(pod, pod.spec.containers[0].resources.requests.cpu) == ["50m"]
        says: A Job that was changed earlier resumes with the changed resources.

  - name: an active Job's resources never change
    finally:
      - create: job
        with: {spec: {suspend: false}}
      - expect: self.status.active == 1
      - patch: *more
        rejected: "true"
        message: field is immutable
        says: A change to an active Job is rejected.
