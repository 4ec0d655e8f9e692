apiVersion: 1
providers:
  - name: Logicrail
    folder: Logicrail
    type: file
    options: { path: /etc/grafana/dashboards }
