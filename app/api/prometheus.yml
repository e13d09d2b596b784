# Example Prometheus config. Put alerts.yml and muster.key in the same directory.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: muster
    authorization:
      # The output of `muster keys new --metrics`. Make it readable only by Prometheus's user.
      credentials_file: muster.key
    static_configs:
      # List every node, not a load balancer: each node reports only the universes that it owns.
      - targets: ["127.0.0.1:6878"]
