{{/* Each takes (list ROOT SERVICE). */}}

{{- define "logicrail.name" -}}
{{ printf "%s-%s" ((first .).Release.Name | trunc 54 | trimSuffix "-") (last .) }}
{{- end }}

{{- define "logicrail.selector" -}}
app.kubernetes.io/name: logicrail
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "logicrail.metadata" -}}
name: {{ include "logicrail.name" . }}
labels:
  {{- include "logicrail.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}
