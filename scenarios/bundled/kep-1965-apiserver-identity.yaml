apiVersion: gatematrix/v1
kind: Scenario
name: kep-1965-apiserver-identity
title: Each API server holds a Lease
kep: 1965
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-api-machinery/1965-kube-apiserver-identity/README.md
gate: APIServerIdentity
kubernetes: ">=1.35"

matrix:
  apiserver: all

checks:
  - name: the Lease is renewed only while the gate is on
    each:
      - list: &leases
          apiVersion: coordination.k8s.io/v1
          kind: Lease
          namespace: kube-system
          labels: {apiserver.kubernetes.io/identity: kube-apiserver}
        until: "!apiserver || size(self.items) == 1"
        save: before
      - if: apiserver
        expect: self.items[0].spec.renewTime != saved.before.items[0].spec.renewTime
        says: The API server renews its Lease.
      # A Lease is renewed every 10 s.
      - if: "!apiserver"
        hold: self.items.map(lease, lease.spec.renewTime) == saved.before.items.map(lease, lease.spec.renewTime)
        for: 15s
        says: The API server renews no Lease.

  - name: a Lease is left behind when the gate goes off
    if: first.apiserver
    each:
      - list: *leases
      - expect: size(self.items) == 1
        says: '${apiserver ? "There is one Lease" : "A stale Lease stays"}.'

  - name: the Lease's controller reports its health only while the gate is on
    each:
      - http: {component: apiserver, path: /readyz/poststarthook/start-kube-apiserver-identity-lease-controller}
        rejected: "!apiserver"
        message: "404"
        says: 'The health check of the controller that renews it ${apiserver ? "passes" : "is gone"}.'
