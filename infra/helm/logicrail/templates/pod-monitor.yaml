{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: logicrail
      app.kubernetes.io/instance: {{ .Release.Name }}
  podMetricsEndpoints:
    - port: control
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_container_name], targetLabel: service }
{{- end }}
