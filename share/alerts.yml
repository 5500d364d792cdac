# Prometheus alert rules for the MetricsFile of slurm-ib. Name this file in rule_files.
groups:
  - name: slurm-ib
    rules:
      - alert: SlurmIBUnhealthyInService
        expr: slurm_ib_health_status == 2 and slurm_ib_drained == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} is unhealthy, and slurm-ib has not drained it'
          description: Unless it is out of service for another reason, jobs still start there. See MaxDrained and Action in ib.conf.

      - alert: SlurmIBNeedsRepair
        expr: slurm_ib_drain_waiting{for="repair"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is drained, and waits for repair'
          description: slurm-ib status names the fault, and slurm-ib check on the node its remedy.

      - alert: SlurmIBNeedsAdministrator
        expr: slurm_ib_drain_waiting{for="administrator"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} stays drained until an administrator resumes it'
          description: slurm-ib check --history on the node shows its drains.

      - alert: SlurmIBManyDrained
        expr: sum by (job) (slurm_ib_drained) >= 3 and avg by (job) (slurm_ib_drained) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'slurm-ib holds {{ $value }} nodes, over a tenth of the cluster'
          description: Suspect a switch or the subnet manager. slurm-ib status groups the nodes by fault.

      - alert: SlurmIBWarning
        expr: slurm_ib_finding{severity="warning", id!~"config-invalid|sm-silent"} == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.instance }} has the warning {{ $labels.id }} for {{ $labels.subject }}'
          description: slurm-ib check on the node gives the remedy.

      # Every node has these two at once, so each is one alert.
      - alert: SlurmIBConfigInvalid
        expr: count by (job) (slurm_ib_finding{id="config-invalid"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'ib.conf is invalid on {{ $value }} nodes'
          description: slurm-ib check on one of them names the line.

      - alert: SlurmIBSubnetManagerSilent
        expr: count by (job) (count by (job, instance) (slurm_ib_finding{id="sm-silent"}))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'No subnet manager answers {{ $value }} nodes'
          description: Links that come up will stay in INIT. Restart the subnet manager.

      - alert: SlurmIBNotChecked
        expr: time() - slurm_ib_last_run_timestamp_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has had no check for over 15 minutes'
          description: Its metrics are stale. See slurmd there, and HealthCheckProgram in slurm.conf.
