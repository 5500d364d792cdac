# Prometheus alert rules for the MetricsFile of slurm-ib. Name this file in rule_files.
groups:
  - name: slurm-ib
    rules:
      - alert: SlurmIBUnhealthyInService
        expr: slurm_ib_health_status == 2 and slurm_ib_drained == 0 unless on (job, instance) slurm_ib_out_of_service == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} is unhealthy, and slurm-ib has not drained it
            {{- range printf "slurm_ib_finding{instance=%q,severity='critical'}" $labels.instance | query | sortByLabel "subject" -}}
            ; {{ .Labels.id }} {{ .Labels.subject }}{{ if .Labels.switch }} (cable to {{ .Labels.switch }} port {{ .Labels.switch_port }}){{ end }}{{ end }}
          description: Jobs can still start there. See MaxDrained and Action in ib.conf.

      - alert: SlurmIBNeedsRepair
        expr: slurm_ib_drain_waiting{for="repair"} == 1 unless on (job, instance) slurm_ib_out_of_service == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} is drained, and waits for repair
            {{- range printf "slurm_ib_finding{instance=%q,severity='critical'}" $labels.instance | query | sortByLabel "subject" -}}
            ; {{ .Labels.id }} {{ .Labels.subject }}{{ if .Labels.switch }} (cable to {{ .Labels.switch }} port {{ .Labels.switch_port }}){{ end }}{{ end }}
          description: slurm-ib status names the fault, and slurm-ib check on the node its remedy.

      - alert: SlurmIBNeedsAdministrator
        expr: slurm_ib_drain_waiting{for="administrator"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} stays drained until an administrator resumes it
            {{- range printf "slurm_ib_finding{instance=%q,severity='critical'}" $labels.instance | query | sortByLabel "subject" -}}
            ; {{ .Labels.id }} {{ .Labels.subject }}{{ if .Labels.switch }} (cable to {{ .Labels.switch }} port {{ .Labels.switch_port }}){{ end }}{{ end }}
          description: slurm-ib check --history on the node shows its drains.

      - alert: SlurmIBManyDrained
        expr: sum by (job) (slurm_ib_drained) >= 3 and avg by (job) (slurm_ib_drained) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            slurm-ib holds {{ $value }} nodes, over a tenth of the cluster
            {{- range printf "topk(1, count by (switch) (count by (switch, instance) (slurm_ib_finding{job=%q,severity='critical',switch!=''})) > 1)" $labels.job | query -}}
            ; {{ .Value }} have a fault on a cable to {{ .Labels.switch }}{{ end }}
          description: Suspect a switch or the subnet manager. slurm-ib status groups the nodes by fault.

      - alert: SlurmIBWarning
        expr: slurm_ib_finding{severity="warning", id!~"config-invalid|sm-silent"} == 1 unless on (job, instance) slurm_ib_out_of_service == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} has the warning {{ $labels.id }} for {{ $labels.subject -}}
            {{ if $labels.switch }} (cable to {{ $labels.switch }} port {{ $labels.switch_port }}){{ end }}
          description: slurm-ib check on the node gives the remedy.

      # A cable can fail often, and never fast enough to drain its node.
      - alert: SlurmIBCableFlaps
        expr: >-
          slurm_ib_port_flaps{window="30d"} >= 10
          and on (job, instance, device, port) slurm_ib_port_compute == 1
          unless on (job, instance) slurm_ib_out_of_service == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} lost the link of {{ $labels.device }}:{{ $labels.port }} {{ $value }} times in 30 days
            {{- if $labels.switch }} (cable to {{ $labels.switch }} port {{ $labels.switch_port }}){{ end }}
          description: Replace the cable. slurm-ib check --history on the node shows when it failed.

      # A burst of errors is a warning for only an hour, which is too short for SlurmIBWarning.
      - alert: SlurmIBCableErrors
        expr: >-
          slurm_ib_port_errors{counter="symbol_error", window="1h"} > 120
          and on (job, instance, device, port) slurm_ib_port_compute == 1
          unless on (job, instance) slurm_ib_out_of_service == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} had {{ $value }} symbol errors on {{ $labels.device }}:{{ $labels.port }} within an hour
            {{- if $labels.switch }} (cable to {{ $labels.switch }} port {{ $labels.switch_port }}){{ end }}
          description: Clean, reseat or replace the cable.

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
        expr: time() - slurm_ib_last_run_timestamp_seconds > 900 unless on (job, instance) slurm_ib_out_of_service == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has had no check for over 15 minutes'
          description: Its metrics are stale. See slurmd there, and HealthCheckProgram in slurm.conf.
