{{- $history := include "logicrail.name" (list $ "history") }}
{{- $control := include "logicrail.name" (list $ "control") }}
{{- $ownSecrets := dict "history" (list "CLICKHOUSE_URL") "control" (list "SECRET_KEYS" "TOKEN") }}
{{- range $service, $values := .Values.services }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "logicrail.metadata" (list $ $service) | nindent 2 }}
spec:
  {{- if not (and (eq $service "worker") $.Values.autoscaling.enabled) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels:
      {{- include "logicrail.selector" (list $ $service) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "logicrail.selector" (list $ $service) | nindent 8 }}
    spec:
      # With links, a Service named logicrail-control would set LOGICRAIL_CONTROL_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add $.Values.graceSeconds 15 }}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "logicrail.selector" (list $ $service) | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      volumes: {{ append $.Values.volumes (dict "name" "tmp" "emptyDir" dict) | toJson }}
      containers:
        - name: {{ $service }}
          image: {{ required "Set image.repository to where you pushed the image" $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [serve, {{ $service }}]
          env:
            - { name: LOGICRAIL_HISTORY_URL, value: "http://{{ $history }}:7401" }
            - { name: LOGICRAIL_GRACE, value: "{{ $.Values.graceSeconds }}s" }
            - name: LOGICRAIL_DENY_ADDRESSES
              value: {{ concat (list $history $control "kubernetes.default.svc") $.Values.denyAddresses | join "," | quote }}
            {{- range prepend (get $ownSecrets $service | default (list "SECRET_KEYS")) "REDIS_URL" }}
            - name: LOGICRAIL_{{ . }}
              valueFrom:
                secretKeyRef:
                  name: {{ required "Set secretName to the Secret that values.yaml describes" $.Values.secretName }}
                  key: LOGICRAIL_{{ . }}
            {{- end }}
            {{- range $name, $value := $.Values.settings }}
            # Through JSON, since a number of a million or more would otherwise be written with an exponent.
            - { name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
            {{- end }}
          ports:
            - { name: control, containerPort: 7401 }
            {{- if eq $service "gateway" }}
            - { name: gateway, containerPort: 7400 }
            {{- end }}
          # The control port opens once the stores answer and migrations have run.
          startupProbe:
            httpGet: { path: /healthz, port: control }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: control }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: control }
            periodSeconds: 5
            timeoutSeconds: 5
          # Requests keep coming for a moment after a pod has left its Service.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          resources: {{ toJson $values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: {{ append $.Values.volumeMounts (dict "name" "tmp" "mountPath" "/tmp") | toJson }}
{{- end }}
