{{- define "headway.name" -}}
{{- ternary .Release.Name (printf "%s-headway" .Release.Name) (contains "headway" .Release.Name) | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{- define "headway.selector" -}}
app.kubernetes.io/name: headway
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "headway.labels" -}}
{{ include "headway.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "headway.metadata" -}}
name: {{ include "headway.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "headway.labels" . | nindent 2 }}
{{- end -}}

{{- define "headway.tokenSecret" -}}
{{- .Values.tokenSecret | default (printf "%s-token" (include "headway.name" .)) -}}
{{- end -}}

{{- define "headway.monitoringMetadata" -}}
{{ include "headway.metadata" . }}
  {{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
