{{- if .Values.autoscaling.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "logicrail.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "logicrail.name" (list $ "worker") }}
  minReplicaCount: {{ .Values.services.worker.replicas }}
  maxReplicaCount: {{ .Values.autoscaling.maxReplicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "Set autoscaling.prometheusUrl" .Values.autoscaling.prometheusUrl | quote }}
        # Each replica of the control service reports the whole backlog.
        query: sum(max by (project, trigger, trigger_type) (logicrail_backlog{namespace="{{ .Release.Namespace }}"})) or vector(0)
        threshold: {{ .Values.autoscaling.backlogPerWorker | int | quote }}
{{- end }}
