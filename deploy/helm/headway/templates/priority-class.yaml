{{- if not .Values.priorityClassName }}
# Not system-cluster-critical, which GKE refuses in a namespace that has no quota for it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "headway.name" . }}-scheduler
  labels:
    {{- include "headway.labels" . | nindent 4 }}
value: 1000000000
description: For Headway's scheduler itself, not for jobs.
{{- end }}
