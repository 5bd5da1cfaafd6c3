# List this file under rule_files in prometheus.yml.
groups:
  - name: gpu-portal
    rules:
      - alert: GpuPortalDataStale
        # A cluster made from saved output is never polled, so it is always stale.
        expr: gpu_portal_collection_stale{source!="file"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "gpu-portal has no fresh reading of cluster {{ $labels.cluster }}"
          description: "GPUs shown as free may be taken. `gpu-portal check_deployment` names the cause."

      - alert: GpuPortalMetricsMissing
        # The rule above is silent while the portal itself is down.
        expr: absent(gpu_portal_collection_stale)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Prometheus gets no metrics from gpu-portal"
          description: "Check that the portal is running, and that the target's host is in GPU_PORTAL_ALLOWED_HOSTS."
