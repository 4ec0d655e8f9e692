{{- range $service, $port := dict "gateway" 7400 "control" 7401 "history" 7401 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "logicrail.metadata" (list $ $service) | nindent 2 }}
spec:
  selector:
    {{- include "logicrail.selector" (list $ $service) | nindent 4 }}
  ports:
    - { name: http, port: {{ $port }} }
{{- end }}
