# Alerts for paddock's metrics. They expect the scrape job to be named "paddock".
groups:
  - name: paddock
    rules:
      - alert: PaddockCredentialAttempt
        expr: increase(paddock_credential_attempts_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "An agent on {{ $labels.instance }} reached for a credential. See `paddock events`."

      - alert: PaddockDown
        expr: up{job="paddock"} == 0 or time() - paddock_last_tick_timestamp_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The daemon on {{ $labels.instance }} is not running. Sandboxes stay confined, but nothing is recorded."

      - alert: PaddockLogUnwritable
        expr: paddock_log_unwritable == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its log. Its disk may be full."

      - alert: PaddockEventsLost
        expr: increase(paddock_events_lost_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could only count some violations."

      - alert: PaddockSettingsUnusable
        expr: paddock_settings_unusable == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No sandbox can start on {{ $labels.instance }}. See `paddock check`."

      - alert: PaddockAuditMode
        expr: paddock_sandboxes_auditing > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "A sandbox on {{ $labels.instance }} records violations and allows them."

      - alert: PaddockExportStalled
        expr: paddock_export_backlog_records > 0 and deriv(paddock_export_backlog_records[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Records pile up on {{ $labels.instance }} for {{ $labels.output }}."

      - alert: PaddockExportHalted
        expr: paddock_export_halted == 1
        labels: {severity: critical}
        annotations:
          summary: "The receiver refused {{ $labels.instance }}, which sends no more {{ $labels.output }} until its token or configuration is touched."

      - alert: PaddockExportDroppedRecords
        expr: >
          increase(paddock_export_rejected_records_total[10m]) > 0
          or increase(paddock_export_skipped_records_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records from {{ $labels.instance }} will not reach {{ $labels.output }}."
