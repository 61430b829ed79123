# Where the search for each kind's smallest valid object starts. A kind needs an entry only if
# refusals cannot lead there, as with a certificate, or to keep its objects idle. Others start empty.
# A status is where the updates of that kind's status start.
# The label a: a is there for the fields that name a label, since every generated name is "a".
Pod:
  metadata: {name: generated, labels: {a: a}}
  spec: &pod
    schedulingGates: &never [{name: gatematrix.test/never}]
    containers: &containers [{name: main, image: "gatematrix.test/workload:1"}]
PodTemplate:
  template: &template
    metadata: {labels: {a: a, app: generated}}
    spec: *pod
ReplicationController:
  spec: {replicas: 0, selector: {app: generated}, template: *template}
ReplicaSet: &replicated
  spec: {replicas: 0, selector: &selector {matchLabels: {app: generated}}, template: *template}
Deployment: *replicated
StatefulSet: *replicated
DaemonSet:
  spec: {selector: *selector, template: *template}
Job:
  spec: &job
    suspend: true
    template:
      metadata: {labels: {a: a}}
      spec: {restartPolicy: Never, schedulingGates: *never, containers: *containers}
CronJob:
  spec: {schedule: "0 0 1 1 *", suspend: true, jobTemplate: {spec: *job}}
HorizontalPodAutoscaler:
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
    maxReplicas: 2
    metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: "1"}}}]
Service:
  spec: {ports: [{port: 80}]}
Ingress:
  spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}
EndpointSlice: {addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}]}
Endpoints:
  subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 80}]}]
IPAddress:
  metadata: {name: 192.0.2.1}
  spec: {parentRef: {resource: a, name: a}}
PersistentVolumeClaim:
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "1"}}}
PersistentVolume:
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: "1"}, storageClassName: generated, csi: {driver: a, volumeHandle: a}}
ResourceSlice:
  spec: {driver: a.example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}}
ResourceClaim:
  spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}, deviceClassName: a}]}}
  status: {allocation: {devices: {results: [{request: a, driver: a, pool: a, device: a}]}}}
RoleBinding: &binding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: a}
ClusterRoleBinding: *binding
APIService:
  metadata: {name: v1.a.example.com}
  spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}
CustomResourceDefinition:
  metadata: {name: things.b.example.com}
  spec:
    group: b.example.com
    scope: Namespaced
    names: {plural: things, kind: Thing}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
ValidatingWebhookConfiguration: &webhooks
  webhooks:
    - name: a.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {url: "https://a.invalid"}
      objectSelector: {matchLabels: {gatematrix.test/never: a}}
MutatingWebhookConfiguration: *webhooks
ValidatingAdmissionPolicy:
  spec:
    matchConstraints: &nothing
      resourceRules: [{apiGroups: [a.example.com], apiVersions: [v1], operations: [CREATE], resources: [a]}]
    validations: [{expression: "true"}]
MutatingAdmissionPolicy:
  spec:
    matchConstraints: *nothing
    reinvocationPolicy: Never
    mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]
LeaseCandidate:
  spec: {leaseName: a, binaryVersion: 1.0.0, emulationVersion: 1.0.0, strategy: OldestEmulationVersion}
StorageVersion:
  metadata: {name: a.example.com.a}
CertificateSigningRequest:
  spec:
    signerName: example.com/a
    usages: [client auth]
    request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHVE1FY0NBUUF3RkRFU01CQUdBMVVFQXd3SloyVnVaWEpoZEdWa01Db3dCUVlESzJWd0F5RUFHajRQVUlPRwpZQS9ybjF1cldwaDFDcDBVNUluUXlIbUVSQVAzdFF5d0Z4Q2dBREFGQmdNclpYQURRUUNIM3hmeHhJVkJURU4zCmdrbEtBOTRRMFZoMDNYMEo0MllNYTkyTElUNUtJeEM0UW00eGU2cUdaZ2hlYi9ySmowaStMaXJ2RjF0NGowd28KWi9jWko2Z0IKLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
ClusterTrustBundle:
  spec:
    trustBundle: |
      -----BEGIN CERTIFICATE-----
      MIIBPjCB8aADAgECAhQ2WlnKCuPfwFXbu129a5IBg37cCDAFBgMrZXAwFDESMBAG
      A1UEAwwJZ2VuZXJhdGVkMCAXDTI2MTIyNjA4MjUyMVoYDzIxMjYxMjAyMDgyNTIx
      WjAUMRIwEAYDVQQDDAlnZW5lcmF0ZWQwKjAFBgMrZXADIQAaPg9Qg4ZgD+ufW6ta
      mHUKnRTkidDIeYREA/e1DLAXEKNTMFEwHQYDVR0OBBYEFHuMpRIDr3Lwk7l0ICCK
      dyr4JmeuMB8GA1UdIwQYMBaAFHuMpRIDr3Lwk7l0ICCKdyr4JmeuMA8GA1UdEwEB
      /wQFMAMBAf8wBQYDK2VwA0EAokqe1yqNc5xhoaQH8yPr5yLwkvpBi4VQnVpPf4yy
      ot6iybIjBxpEq6oaEUZCVbWt5qBNol2UvmhCghFpn3mmDQ==
      -----END CERTIFICATE-----
