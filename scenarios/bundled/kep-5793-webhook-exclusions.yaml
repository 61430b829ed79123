apiVersion: gatematrix/v1
kind: Scenario
name: kep-5793-webhook-exclusions
title: Webhooks are not asked about access reviews
kep: 5793
source: https://github.com/kubernetes/enhancements/blob/64765b4b02389318f2113119dd9e491479f978a0/keps/sig-api-machinery/5793-manifest-based-admission-control-config/README.md
gate: ExcludeAdmissionWebhookVirtualResources
kubernetes: ">=1.37"

matrix:
  apiserver: all

images:
  webhook: {go: programs/webhook/main.go}
fixtures: [certificate, service, webhook, configuration]

objects:
  certificate:
    apiVersion: v1
    kind: Secret
    type: kubernetes.io/tls
    data: {tls.crt: '${servingCert("service").cert}', tls.key: '${servingCert("service").key}'}
  service:
    apiVersion: v1
    kind: Service
    spec:
      selector: {app: webhook}
      ports: [{port: 443, targetPort: 8443}]
  webhook:
    apiVersion: v1
    kind: Pod
    metadata: {labels: {app: webhook}}
    spec:
      volumes: [{name: tls, secret: {secretName: certificate}}]
      containers:
        - name: main
          image: webhook
          volumeMounts: [{name: tls, mountPath: /tls}]
          readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
  configuration:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    webhooks:
      - name: webhook.gatematrix.test
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig:
          service: {namespace: "${ns}", name: service}
          caBundle: ${servingCert("service").ca}
        matchConditions: [{name: by-a-check, expression: '!request.userInfo.username.startsWith("system:")'}]
        rules:
          - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [podtemplates]}
          - {operations: [CREATE], apiGroups: [authorization.k8s.io], apiVersions: [v1], resources: [localsubjectaccessreviews]}
  template:
    apiVersion: v1
    kind: PodTemplate
    template: {spec: {containers: [{name: main}]}}
  review:
    apiVersion: authorization.k8s.io/v1
    kind: LocalSubjectAccessReview
    spec:
      user: somebody
      resourceAttributes: {namespace: "${ns}", verb: get, resource: pods}

checks:
  - name: a webhook sees access reviews only while the gate is off
    each:
      - create: template
        until: '"the webhook saw podtemplates" in warnings'
        says: The webhook sees a stored kind.
      - create: review
        until: ("the webhook saw localsubjectaccessreviews" in warnings) == !apiserver
        says: 'It ${size(warnings) > 0 ? "sees" : "does not see"} an access review.'
