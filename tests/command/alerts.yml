# promtool test rules. Each alert fires for its cause, and not for a lesser or a passing one.
rule_files: [../../share/alerts.yml]
tests:
  - name: SlurmIBUnhealthyInService
    interval: 1m
    input_series:
      - {series: 'slurm_ib_health_status{instance="n1"}', values: 2x20}
      - {series: 'slurm_ib_drained{instance="n1"}', values: 0x20}
      - {series: 'slurm_ib_health_status{instance="n2"}', values: 2x20}
      - {series: 'slurm_ib_drained{instance="n2"}', values: 1x20}
      - {series: 'slurm_ib_health_status{instance="n3"}', values: 1x20}
      - {series: 'slurm_ib_drained{instance="n3"}', values: 0x20}
      - {series: 'slurm_ib_health_status{instance="n4"}', values: 2x20}
      - {series: 'slurm_ib_drained{instance="n4"}', values: 0x20}
      - {series: 'slurm_ib_out_of_service{instance="n4"}', values: 1x20}
      - {series: 'slurm_ib_out_of_service{instance="n1"}', values: 0x20}
      - {series: 'slurm_ib_finding{instance="n1",id="port-down",severity="critical",subject="mlx5_0:1",switch="leaf3",switch_port="17"}', values: 1x20}
    alert_rule_test:
      - {alertname: SlurmIBUnhealthyInService, eval_time: 6m}
      - alertname: SlurmIBUnhealthyInService
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: n1}
            exp_annotations:
              summary: n1 is unhealthy, and slurm-ib has not drained it; port-down mlx5_0:1 (cable to leaf3 port 17)
              description: Jobs can still start there. See MaxDrained and Action in ib.conf.

  - name: SlurmIBNeedsRepair
    interval: 1m
    input_series:
      - {series: 'slurm_ib_drain_waiting{instance="n1",for="repair"}', values: 1x20}
      - {series: 'slurm_ib_drain_waiting{instance="n2",for="repair"}', values: 1x5 0x15}
      - {series: 'slurm_ib_drain_waiting{instance="n2",for="time"}', values: 0x5 1x15}
      - {series: 'slurm_ib_drain_waiting{instance="n3",for="repair"}', values: 1x20}
      - {series: 'slurm_ib_out_of_service{instance="n3"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n1",id="port-missing",severity="critical",subject="mlx5_0:1",switch="leaf3",switch_port="17"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n1",id="port-down",severity="critical",subject="mlx5_1:1"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n1",id="link-errors",severity="warning",subject="mlx5_2:1"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n3",id="port-down",severity="critical",subject="mlx5_3:1"}', values: 1x20}
    alert_rule_test:
      - {alertname: SlurmIBNeedsRepair, eval_time: 10m}
      - alertname: SlurmIBNeedsRepair
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, for: repair}
            exp_annotations:
              summary: n1 is drained, and waits for repair; port-missing mlx5_0:1 (cable to leaf3 port 17); port-down mlx5_1:1
              description: slurm-ib status names the fault, and slurm-ib check on the node its remedy.

  - name: SlurmIBNeedsAdministrator
    interval: 1m
    input_series:
      - {series: 'slurm_ib_drain_waiting{instance="n1",for="administrator"}', values: 1x9}
      - {series: 'slurm_ib_drain_waiting{instance="n2",for="administrator"}', values: 0x9}
      - {series: 'slurm_ib_finding{instance="n1",id="link-flapping",severity="critical",subject="mlx5_0:1",switch="leaf3",switch_port="17"}', values: 1x9}
    alert_rule_test:
      - {alertname: SlurmIBNeedsAdministrator, eval_time: 2m}
      - alertname: SlurmIBNeedsAdministrator
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, for: administrator}
            exp_annotations:
              summary: n1 stays drained until an administrator resumes it; link-flapping mlx5_0:1 (cable to leaf3 port 17)
              description: slurm-ib check --history on the node shows its drains.

  - name: SlurmIBManyDrained
    interval: 1m
    input_series:
      - {series: 'slurm_ib_drained{instance="n1",job="node"}', values: 1x20}
      - {series: 'slurm_ib_drained{instance="n2",job="node"}', values: 1x20}
      - {series: 'slurm_ib_drained{instance="n3",job="node"}', values: 0x9 1x10}
      - {series: 'slurm_ib_finding{instance="n1",job="node",id="port-down",severity="critical",subject="mlx5_0:1",switch="leaf3"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n2",job="node",id="port-down",severity="critical",subject="mlx5_0:1",switch="leaf3"}', values: 1x20}
      - {series: 'slurm_ib_finding{instance="n3",job="node",id="port-down",severity="critical",subject="mlx5_0:1",switch="leaf4"}', values: 1x20}
    alert_rule_test:
      - {alertname: SlurmIBManyDrained, eval_time: 9m}
      - alertname: SlurmIBManyDrained
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: node}
            exp_annotations:
              summary: slurm-ib holds 3 nodes, over a tenth of the cluster; 2 have a fault on a cable to leaf3
              description: Suspect a switch or the subnet manager. slurm-ib status groups the nodes by fault.

  - name: SlurmIBWarning
    interval: 1m
    input_series:
      - {series: 'slurm_ib_finding{instance="n1",job="node",id="link-errors",severity="warning",subject="mlx5_0:1"}', values: 1x70}
      - {series: 'slurm_ib_finding{instance="n2",job="node",id="sm-silent",severity="warning",subject="mlx5_0:1"}', values: 1x70}
      - {series: 'slurm_ib_finding{instance="n3",job="node",id="port-down",severity="critical",subject="mlx5_0:1"}', values: 1x70}
      - {series: 'slurm_ib_finding{instance="n4",job="node",id="port-missing",severity="warning",subject="mlx5_4:1",switch="store1",switch_port="2"}', values: 1x70}
      - {series: 'slurm_ib_finding{instance="n5",job="node",id="link-errors",severity="warning",subject="mlx5_0:1"}', values: 1x70}
      - {series: 'slurm_ib_out_of_service{instance="n5",job="node"}', values: 1x70}
    alert_rule_test:
      - {alertname: SlurmIBWarning, eval_time: 30m}
      - alertname: SlurmIBWarning
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, job: node, instance: n1, id: link-errors, subject: 'mlx5_0:1'}
            exp_annotations:
              summary: n1 has the warning link-errors for mlx5_0:1
              description: slurm-ib check on the node gives the remedy.
          - exp_labels: {severity: info, job: node, instance: n4, id: port-missing, subject: 'mlx5_4:1', switch: store1, switch_port: 2}
            exp_annotations:
              summary: n4 has the warning port-missing for mlx5_4:1 (cable to store1 port 2)
              description: slurm-ib check on the node gives the remedy.

  - name: SlurmIBCableFlaps
    interval: 1m
    input_series:
      - {series: 'slurm_ib_port_flaps{instance="n1",device="mlx5_0",port="1",window="30d",switch="leaf3",switch_port="17"}', values: 10x9}
      - {series: 'slurm_ib_port_compute{instance="n1",device="mlx5_0",port="1",switch="leaf3",switch_port="17"}', values: 1x9}
      - {series: 'slurm_ib_port_flaps{instance="n2",device="mlx5_0",port="1",window="30d"}', values: 9x9}
      - {series: 'slurm_ib_port_compute{instance="n2",device="mlx5_0",port="1"}', values: 1x9}
      - {series: 'slurm_ib_port_flaps{instance="n3",device="mlx5_0",port="1",window="30d"}', values: 10x9}
      - {series: 'slurm_ib_port_compute{instance="n3",device="mlx5_0",port="1"}', values: 0x9}
      - {series: 'slurm_ib_port_flaps{instance="n4",device="mlx5_0",port="1",window="30d"}', values: 10x9}
      - {series: 'slurm_ib_port_compute{instance="n4",device="mlx5_0",port="1"}', values: 1x9}
      - {series: 'slurm_ib_out_of_service{instance="n4"}', values: 1x9}
    alert_rule_test:
      - {alertname: SlurmIBCableFlaps, eval_time: 2m}
      - alertname: SlurmIBCableFlaps
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, device: mlx5_0, port: 1, switch: leaf3, switch_port: 17, window: 30d}
            exp_annotations:
              summary: n1 lost the link of mlx5_0:1 10 times in 30 days (cable to leaf3 port 17)
              description: Replace the cable. slurm-ib check --history on the node shows when it failed.

  - name: SlurmIBCableErrors
    interval: 1m
    input_series:
      - {series: 'slurm_ib_port_errors{instance="n1",device="mlx5_0",port="1",counter="symbol_error",window="1h",switch="leaf3",switch_port="17"}', values: 60000x9}
      - {series: 'slurm_ib_port_compute{instance="n1",device="mlx5_0",port="1",switch="leaf3",switch_port="17"}', values: 1x9}
      - {series: 'slurm_ib_port_errors{instance="n2",device="mlx5_0",port="1",counter="symbol_error",window="1h"}', values: 120x9}
      - {series: 'slurm_ib_port_compute{instance="n2",device="mlx5_0",port="1"}', values: 1x9}
      - {series: 'slurm_ib_port_errors{instance="n3",device="mlx5_0",port="1",counter="symbol_error",window="1h"}', values: 60000x9}
      - {series: 'slurm_ib_port_compute{instance="n3",device="mlx5_0",port="1"}', values: 0x9}
      - {series: 'slurm_ib_port_errors{instance="n4",device="mlx5_0",port="1",counter="symbol_error",window="1h"}', values: 60000x9}
      - {series: 'slurm_ib_port_compute{instance="n4",device="mlx5_0",port="1"}', values: 1x9}
      - {series: 'slurm_ib_out_of_service{instance="n4"}', values: 1x9}
    alert_rule_test:
      - {alertname: SlurmIBCableErrors, eval_time: 2m}
      - alertname: SlurmIBCableErrors
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1, device: mlx5_0, port: 1, switch: leaf3, switch_port: 17, counter: symbol_error, window: 1h}
            exp_annotations:
              summary: n1 had 60000 symbol errors on mlx5_0:1 within an hour (cable to leaf3 port 17)
              description: Clean, reseat or replace the cable.

  - name: SlurmIBConfigInvalid
    interval: 1m
    input_series:
      - {series: 'slurm_ib_finding{instance="n1",job="node",id="config-invalid",severity="warning",subject="ib.conf"}', values: 1x9}
      - {series: 'slurm_ib_finding{instance="n2",job="node",id="config-invalid",severity="warning",subject="ib.conf"}', values: 1x9}
    alert_rule_test:
      - {alertname: SlurmIBConfigInvalid, eval_time: 2m}
      - alertname: SlurmIBConfigInvalid
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: node}
            exp_annotations:
              summary: ib.conf is invalid on 2 nodes
              description: slurm-ib check on one of them names the line.

  - name: SlurmIBSubnetManagerSilent
    interval: 1m
    input_series:
      - {series: 'slurm_ib_finding{instance="n1",job="node",id="sm-silent",severity="warning",subject="mlx5_0:1"}', values: 1x9}
      - {series: 'slurm_ib_finding{instance="n1",job="node",id="sm-silent",severity="warning",subject="mlx5_1:1"}', values: 1x9}
      - {series: 'slurm_ib_finding{instance="n2",job="node",id="sm-silent",severity="warning",subject="mlx5_0:1"}', values: 1x9}
    alert_rule_test:
      - {alertname: SlurmIBSubnetManagerSilent, eval_time: 2m}
      - alertname: SlurmIBSubnetManagerSilent
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: node}
            exp_annotations:
              summary: No subnet manager answers 2 nodes
              description: Links that come up will stay in INIT. Restart the subnet manager.

  - name: SlurmIBNotChecked
    interval: 1m
    input_series:
      - {series: 'slurm_ib_last_run_timestamp_seconds{instance="n1"}', values: 0x30}
      - {series: 'slurm_ib_last_run_timestamp_seconds{instance="n2"}', values: 0+60x30}
      - {series: 'slurm_ib_last_run_timestamp_seconds{instance="n3"}', values: 0x30}
      - {series: 'slurm_ib_out_of_service{instance="n3"}', values: 1x30}
    alert_rule_test:
      - {alertname: SlurmIBNotChecked, eval_time: 15m}
      - alertname: SlurmIBNotChecked
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, instance: n1}
            exp_annotations:
              summary: n1 has had no check for over 15 minutes
              description: Its metrics are stale. See slurmd there, and HealthCheckProgram in slurm.conf.
