{{- $name := include "headway.name" . }}
{{- $service := printf "%s.%s" $name .Release.Namespace }}
{{- $scheme := ternary "HTTPS" "HTTP" (not (empty .Values.tlsSecret)) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "headway.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "headway.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "headway.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default (printf "%s-scheduler" $name) | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      # The Service would otherwise set HEADWAY_* variables.
      enableServiceLinks: false
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "headway.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: headway
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --kubernetes
            {{- range .Values.schedulerNames }}
            - --scheduler-name={{ . }}
            {{- end }}
            - --lease-namespace={{ .Release.Namespace }}
            - --host=0.0.0.0
            - --port=7717
            {{- range concat (list $name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service)) .Values.allowedHosts }}
            - --allow-host={{ . }}
            {{- end }}
            - --token-file=/etc/headway/token/token
            - --log-level={{ .Values.logLevel }}
            - --log-format=json
            {{- if .Values.tlsSecret }}
            - --tls-cert=/etc/headway/tls/tls.crt
            - --tls-key=/etc/headway/tls/tls.key
            {{- end }}
            {{- if .Values.standby }}
            - --standby
            {{- end }}
            {{- if .Values.publicMetrics }}
            - --public-metrics
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: HEADWAY_HOME
              value: /var/lib/headway
          ports:
            - name: api
              containerPort: 7717
          # It listens once it has read the cluster, which takes a while in a large one.
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: state, mountPath: /var/lib/headway}
            {{- if .Values.historyClaim }}
            - {name: runs, mountPath: /var/lib/headway/runs}
            {{- end }}
            - {name: token, mountPath: /etc/headway/token, readOnly: true}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/headway/tls, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: state
          emptyDir: {}
        {{- if .Values.historyClaim }}
        - name: runs
          persistentVolumeClaim: {claimName: {{ .Values.historyClaim | quote }}}
        {{- end }}
        - name: token
          secret: {secretName: {{ include "headway.tokenSecret" . }}}
        {{- if .Values.tlsSecret }}
        - name: tls
          secret: {secretName: {{ .Values.tlsSecret }}}
        {{- end }}
