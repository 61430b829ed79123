apiVersion: gatematrix/v1
kind: Scenario
name: kep-3257-cluster-trust-bundles
title: ClusterTrustBundles, and volumes that project them
kep: 3257
source: https://github.com/kubernetes/enhancements/blob/ae9096a5d4eac14d604d6dd56fa77230d5f49a05/keps/sig-auth/3257-cluster-trust-bundles/README.md
gate: [ClusterTrustBundle, ClusterTrustBundleProjection]
kubernetes: ">=1.33"

# Bundles are cluster-scoped, so each case needs a cluster. These two pass through every flip.
exclusive: true
matrix:
  apiserver: [enable, re-enable]

cluster:
  runtimeConfig: {certificates.k8s.io/v1beta1: "true"}

objects:
  bundle:
    apiVersion: certificates.k8s.io/v1beta1
    kind: ClusterTrustBundle
    metadata: {name: roots}
    spec:
      trustBundle: |
        -----BEGIN CERTIFICATE-----
        MIIBRDCB96ADAgECAhQB4lJRFzDAA+ZVIIMsJKdYEeLfDzAFBgMrZXAwFzEVMBMG
        A1UEAwwMZXhhbXBsZS50ZXN0MCAXDTI2MTIyNTA3MTAzMFoYDzIxMjYxMjAxMDcx
        MDMwWjAXMRUwEwYDVQQDDAxleGFtcGxlLnRlc3QwKjAFBgMrZXADIQBWIAg6hc4X
        1S8zV5umqdvAFkc0hhGEtAOJxIvINHnzsqNTMFEwHQYDVR0OBBYEFMLdEawnsN3X
        +zrUMT73GH4TVEaXMB8GA1UdIwQYMBaAFMLdEawnsN3X+zrUMT73GH4TVEaXMA8G
        A1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EA/eQjajXQJRpoOagd/Zvplyhlecww3Syv
        kDuje8M/GapDMLrVVTPcKzMv7QuXldMDIJD4EZb9D5UOZStKAICfAA==
        -----END CERTIFICATE-----
  pod:
    apiVersion: v1
    kind: Pod
    spec:
      schedulingGates: [{name: example.test/held}]
      volumes:
        - name: roots
          projected:
            sources: [{clusterTrustBundle: {name: roots, path: roots.pem}}]
      containers:
        - name: main

checks:
  - name: a stored bundle is not served while the gate is off, and then reappears
    if: first.apiserver
    setup:
      - create: bundle
        save: original
    each:
      - http: {component: apiserver, path: /apis/certificates.k8s.io/v1beta1/clustertrustbundles/roots}
        rejected: "!apiserver"
        message: "404"
        says: 'The API for bundles is ${apiserver ? "served" : "not served"}.'
      - if: apiserver
        expect: fromJson(output).metadata.uid == saved.original.metadata.uid
        says: A stored bundle is served.

  - name: a new pod keeps the projection only while the gate is on
    each:
      - create: pod
      - expect: has(self.spec.volumes[0].projected.sources[0].clusterTrustBundle) == apiserver
        says: >-
          A new pod ${has(self.spec.volumes[0].projected.sources[0].clusterTrustBundle) ? "keeps" : "loses"} its projected bundle.
