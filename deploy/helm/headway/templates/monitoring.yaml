{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "headway.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "headway.selector" . | nindent 6 }}
  endpoints:
    - port: api
      path: /metrics
      {{- if not .Values.publicMetrics }}
      authorization:
        credentials: {name: {{ include "headway.tokenSecret" . }}, key: token}
      {{- end }}
      {{- if .Values.tlsSecret }}
      scheme: https
      tlsConfig:
        serverName: {{ include "headway.name" . }}.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: {{ .Values.tlsSecret }}, key: {{ $monitoring.caKey }}}
      {{- end }}
{{- end }}
{{- if $monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "headway.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "headway.name" . }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "headway.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  headway.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
