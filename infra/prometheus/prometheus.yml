global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: logicrail
    # Compose gives a service's name one address for each replica.
    dns_sd_configs:
      - names: [gateway, worker, triggers, control, history]
        type: A
        port: 7401
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
