rule_files: [alerts.yaml]
tests:
  - name: a healthy station fires no alert, even if one replica cannot reach a tool server
    interval: 1m
    input_series:
      - {series: 'convoy_unknown_calls{namespace="shop", station="desk"}', values: 0 1 1 0x60}
      - {series: 'convoy_refusals_total{namespace="shop", station="desk", code="GuardFailed"}', values: 0+9x60}
      - {series: 'convoy_refusals_total{namespace="shop", station="desk", code="StateUnreadable"}', values: 0 3x60}
      - {series: 'convoy_upstream_up{namespace="shop", station="desk", upstream="crm", pod="a"}', values: 0x60}
      - {series: 'convoy_upstream_up{namespace="shop", station="desk", upstream="crm", pod="b"}', values: 1x60}
      - {series: 'convoy_drift_alarm{namespace="shop", station="desk", door="write"}', values: 0x60}
      - {series: 'convoy_store_capacity_bytes{namespace="shop", station="desk"}', values: 1000x60}
      - {series: 'convoy_store_available_bytes{namespace="shop", station="desk"}', values: 900 100 100 300x60}
      - {series: 'convoy_unreadable_rooms{namespace="shop", station="desk"}', values: 0x60}
      - {series: 'convoy_lines_expired_unsent_total{namespace="shop", station="desk"}', values: 0x60}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 55m, exp_samples: []}
  - name: each fault fires its alert once
    interval: 1m
    input_series:
      - {series: 'convoy_unknown_calls{namespace="shop", station="desk", pod="a"}', values: 2x60}
      - {series: 'convoy_unknown_calls{namespace="shop", station="desk", pod="b"}', values: 2x60}
      - {series: 'convoy_refusals_total{namespace="shop", station="desk", code="StateUnreadable"}', values: 0+1x60}
      - {series: 'convoy_upstream_up{namespace="shop", station="desk", upstream="crm"}', values: 0x60}
      - {series: 'convoy_drift_alarm{namespace="shop", station="desk", door="write"}', values: 1x60}
      - {series: 'convoy_training_failing{namespace="shop", station="desk"}', values: 1x60}
      - {series: 'convoy_log_entries_unstreamed_total{namespace="shop", station="desk"}', values: 0+1x60}
      - {series: 'convoy_store_capacity_bytes{namespace="shop", station="desk"}', values: 1000x60}
      - {series: 'convoy_store_available_bytes{namespace="shop", station="desk"}', values: 0x60}
      - {series: 'convoy_unreadable_rooms{namespace="shop", station="desk", pod="a"}', values: 1x60}
      - {series: 'convoy_unreadable_rooms{namespace="shop", station="desk", pod="b"}', values: 1x60}
      - {series: 'convoy_guards_unchecked_total{namespace="shop", station="desk", skill="refund"}', values: 1+1x60}
      - {series: 'controller_runtime_reconcile_errors_total{controller="station"}', values: 0+1x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="ConvoyUnknownCalls"}', value: 1}
          - {labels: '{alertname="ConvoyStoreFailing"}', value: 1}
          - {labels: '{alertname="ConvoyStoreFilling"}', value: 1}
          - {labels: '{alertname="ConvoyStoreFull"}', value: 1}
          - {labels: '{alertname="ConvoyUnreadableRooms"}', value: 1}
          - {labels: '{alertname="ConvoyGuardUnchecked"}', value: 1}
          - {labels: '{alertname="ConvoyUpstreamDown"}', value: 1}
          - {labels: '{alertname="ConvoyDrift"}', value: 1}
          - {labels: '{alertname="ConvoyTrainingFailing"}', value: 1}
          - {labels: '{alertname="ConvoyAuditStreamLossy"}', value: 1}
          - {labels: '{alertname="ConvoyReconcileFailing"}', value: 1}
  - name: a volume that fills gets its warning well before it is full
    interval: 1m
    input_series:
      - {series: 'convoy_store_capacity_bytes{namespace="shop", station="desk"}', values: 1000x60}
      - {series: 'convoy_store_available_bytes{namespace="shop", station="desk"}', values: 250-5x50}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="ConvoyStoreFilling"}', value: 1}
  - name: a single guard that could not be evaluated fires the alert, which later resolves
    interval: 1m
    input_series:
      - {series: 'convoy_guards_unchecked_total{namespace="shop", station="desk", skill="refund"}', values: _x10 1x50}
    promql_expr_test:
      - expr: count by (alertname, skill) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ConvoyGuardUnchecked", skill="refund"}', value: 1}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 45m, exp_samples: []}
  - name: a room that expires with unsent lines fires the alert, which later resolves
    interval: 1m
    input_series:
      - {series: 'convoy_lines_expired_unsent_total{namespace="shop", station="desk"}', values: 0x10 2x90}
    promql_expr_test:
      - expr: count by (alertname, station) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ConvoyUnsentLines", station="desk"}', value: 1}
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 80m, exp_samples: []}
