# Build the image from the project's Dockerfile, and push it where your nodes can pull it.
image:
  repository: headway
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The pods that Headway places. While Volcano's own scheduler runs, set `standby`.
schedulerNames:
  - headway

# One leads. The others keep up, answer `headway why`, and take over.
replicas: 2

# Reads the cluster and answers `headway why`, but binds and writes nothing. For a trial beside Volcano's scheduler.
standby: false

logLevel: info
# More flags for `headway serve`, such as --legacy-blocking.
extraArgs: []

# Installs the Queue and PodGroup CRDs where the cluster has none. Tools that only render the chart, such as
# Argo CD, cannot see Volcano's: beside Volcano, give them false.
installCRDs: true

rbac:
  # Lets the console create, change and delete Queues: for those whom RBAC allows it, and for the chart's own token.
  editQueues: false
  # Lets the scheduler lift Volcano's admission gate. Kubernetes has no narrower right for that than to patch any pod.
  liftAdmissionGate: false

# A PersistentVolumeClaim for the record of each run, which `headway history` prints. Without one, a pod knows only the
# runs since it was made. Replicas on different nodes need ReadWriteMany. `headway usage` needs no volume.
historyClaim: ""

# A Secret whose key `token` is the API's token. By default the chart makes one and keeps it across upgrades.
# Tools that only render the chart, such as Argo CD, would make a new one each time: give them your own.
tokenSecret: ""
# A kubernetes.io/tls Secret. With it, the API and the console are served over HTTPS.
tlsSecret: ""
# Names that clients use besides the Service's, such as an Ingress host.
allowedHosts: []
# Serve /metrics without a token.
publicMetrics: false

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  prometheusRule: false
  # The labels by which your Prometheus picks them, such as `release: kube-prometheus-stack`.
  labels: {}
  # With tlsSecret: its key for the certificate of the authority.
  caKey: ca.crt
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false

service:
  port: 7717

resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 2Gi

# By default the chart makes a class of the highest value that is not reserved for the system.
priorityClassName: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []
