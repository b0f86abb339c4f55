apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "headway.metadata" . | nindent 2 }}
---
# The scheduler cannot create pods or read Secrets. Nor can it change a pod's spec, without rbac.liftAdmissionGate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "headway.name" . }}
  labels:
    {{- include "headway.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [list, watch]
  # A claim is told the node of its first pod, and a ready-made volume is told its claim.
  - apiGroups: [""]
    resources: [persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csidrivers, csinodes, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices]
    verbs: [list, watch]
  # A claim gets a finalizer, and its devices in its status.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get, list, watch, patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status]
    verbs: [patch]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch{{ if .Values.rbac.liftAdmissionGate }}, patch{{ end }}]
  - apiGroups: [""]
    resources: [pods/binding, pods/eviction, events]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # A pod's owner gives the size of its gang.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [get, list, watch]
  # An operator's job says how it ended.
  - apiGroups: [batch.volcano.sh, kubeflow.org, trainer.kubeflow.org, ray.io, sparkoperator.k8s.io, argoproj.io]
    resources:
      [jobs, pytorchjobs, tfjobs, jaxjobs, xgboostjobs, paddlejobs, mpijobs, trainjobs, rayjobs, sparkapplications, workflows]
    verbs: [get, list, watch]
  # People sign in with their own Kubernetes tokens.
  - apiGroups: [authentication.k8s.io, authorization.k8s.io]
    resources: [tokenreviews, subjectaccessreviews]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # A PodGroup has no status subresource, so its phase is written to the object itself.
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list, watch, patch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list, watch{{ if .Values.rbac.editQueues }}, get, create, patch, delete{{ end }}]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "headway.name" . }}
  labels:
    {{- include "headway.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "headway.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "headway.name" . }}
    namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "headway.metadata" . | nindent 2 }}
rules:
  # Kubernetes cannot limit `create` to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [headway]
    verbs: [get, update]
  # Usage totals and the console's sign-outs.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [headway-usage, headway-sign-outs]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "headway.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "headway.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "headway.name" . }}
    namespace: {{ .Release.Namespace }}
