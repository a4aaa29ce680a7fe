groups:
  - name: convoy
    rules:
      - alert: ConvoyUnknownCalls
        expr: max by (namespace, station) (convoy_unknown_calls) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} has writes that may or may not have reached their tool server"
          description: List them with convoy room unknown, look up each idempotency key at its tool server, and then settle the call.
      - alert: ConvoyStoreFailing
        expr: sum by (namespace, station) (rate(convoy_refusals_total{code="StateUnreadable"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} refuses calls because its store is failing"
          description: The gateway's log has the cause, such as a full volume or a database that is down.
      - alert: ConvoyStoreFilling
        expr: min by (namespace, station) (convoy_store_available_bytes / convoy_store_capacity_bytes) <= 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} has used over 80% of its volume"
          description: Raise spec.storage.volume.size, or shorten spec.audit.retention.
      - alert: ConvoyStoreFull
        expr: min by (namespace, station) (convoy_store_available_bytes) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} refuses new writes because its volume is full"
          description: Raise spec.storage.volume.size, or shorten spec.audit.retention. Writes then resume without a restart.
      - alert: ConvoyUnreadableRooms
        expr: max by (namespace, station) (convoy_unreadable_rooms) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} has rooms that cannot be decoded"
          description: The gateway's log names them. Clear each with convoy room reset.
      - alert: ConvoyGuardUnchecked
        # A series first appears with its first refusal, which increase() alone would miss.
        expr: >-
          sum by (namespace, station, skill) (increase(convoy_guards_unchecked_total[15m]) > 0
          or (convoy_guards_unchecked_total unless last_over_time(convoy_guards_unchecked_total[15m] offset 15m))) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} refuses calls because a guard of {{ $labels.skill }} cannot be evaluated"
          description: In convoy log, the entries marked unchecked show the rule and the error.
      - alert: ConvoyUnsentLines
        expr: sum by (namespace, station) (increase(convoy_lines_expired_unsent_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} has dropped staged writes that were never sent"
          description: A person may believe that they were made. In convoy log, the entries with a count of unsent lines name the rooms.
      - alert: ConvoyUpstreamDown
        expr: max by (namespace, station, upstream) (convoy_upstream_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} cannot reach the tool server {{ $labels.upstream }}"
          description: The ToolsResolved condition of its Skills says why.
      - alert: ConvoyDrift
        expr: max by (namespace, station, door) (convoy_drift_alarm) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} went back to observe mode at the door {{ $labels.door }}"
          description: Too many playbooks that its model opened, or methods that it picked, were abandoned, replaced or labelled wrong. All rules are still enforced.
      - alert: ConvoyTrainingFailing
        expr: max by (namespace, station) (convoy_training_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} cannot train its model"
          description: The model.fault field of the gateway's /admin/status says why.
      - alert: ConvoyAuditStreamLossy
        expr: sum by (namespace, station) (increase(convoy_log_entries_unstreamed_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.station }} left audit entries out of its standard output"
          description: The entries are still in the store. Fetch them with convoy log.
      - alert: ConvoyReconcileFailing
        expr: sum(rate(controller_runtime_reconcile_errors_total{controller="station"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The Convoy operator keeps failing to reconcile a station
          description: Look for a Station whose RuntimeAvailable condition is false.
