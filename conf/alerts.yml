# Prometheus alert rules for signalbus. Add this file to rule_files, and set the
# dollars in SignalbusSpendIsHigh to suit you. See docs/prometheus.md.
groups:
  - name: signalbus-agents
    rules:
      - alert: SignalbusSpendIsHigh
        expr: increase(signalbus_spend_usd_total[1h]) > 50
        labels: {severity: warning}
        annotations:
          summary: 'Model calls cost ${{ printf "%.2f" $value }} in the last hour.'

      # increase() misses a series' first value, so the second part finds new series.
      # The last leaves out models whose calls have all got a price by an amendment.
      - alert: SignalbusCallsAreUnpriced
        expr: |
          sum by (instance, plugin, model) (
            increase(signalbus_model_calls_unpriced_total[1h]) > 0
            or (signalbus_model_calls_unpriced_total > 0
                unless last_over_time(signalbus_model_calls_unpriced_total[1d] offset 1h))
          )
          unless sum by (instance, plugin, model) (signalbus_net_model_calls_unpriced) <= 0
        labels: {severity: warning}
        annotations:
          summary: 'Calls to {{ $labels.model }} have no price, so spend and budgets read too low.'

      - alert: SignalbusModelIsFailing
        expr: |
          sum by (instance, plugin, model) (increase(signalbus_model_failures_total[10m])) >= 5
          and
          sum by (instance, plugin, model) (rate(signalbus_model_failures_total[10m]))
            / sum by (instance, plugin, model) (
                rate(signalbus_model_failures_total[10m]) + rate(signalbus_model_calls_total[10m]))
            > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Over 10% of calls to {{ $labels.model }} fail.'

      - alert: SignalbusToolIsFailing
        expr: |
          increase(signalbus_tool_failures_total[10m]) >= 5
          and rate(signalbus_tool_failures_total[10m]) / rate(signalbus_tool_calls_total[10m]) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Over 20% of calls to the tool {{ $labels.tool }} fail.'

  - name: signalbus-daemon
    rules:
      - alert: SignalbusIsDown
        expr: up{job="signalbus"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'signalbus on {{ $labels.instance }} does not answer.'

      - alert: SignalbusIntakeIsDown
        expr: signalbus_intake_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'The journal cannot take events. Check the disk of {{ $labels.instance }}.'

      - alert: SignalbusPluginIsDown
        expr: signalbus_plugin_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Plugin {{ $labels.plugin }} is not delivering. See signalbus status.'

      - alert: SignalbusPluginIsBehind
        expr: signalbus_plugin_backlog > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Plugin {{ $labels.plugin }} is {{ $value }} events behind.'

      - alert: SignalbusEventsAreSetAside
        expr: signalbus_plugin_set_aside > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Events wait for signalbus replay {{ $labels.plugin }}.'

      - alert: SignalbusEventsWereLost
        expr: increase(signalbus_plugin_lost_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Plugin {{ $labels.plugin }} lost events. See the log of signalbus.'

      - alert: SignalbusEventsAreRefused
        expr: increase(signalbus_events_refused_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: 'A producer sends events that are refused. See the log of signalbus.'
