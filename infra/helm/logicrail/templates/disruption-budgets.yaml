{{- range $service, $_ := .Values.services }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "logicrail.metadata" (list $ $service) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "logicrail.selector" (list $ $service) | nindent 6 }}
{{- end }}
