# A freeze for every workload in the namespaces that are labelled tier=prod. See docs/policy.md.
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutPolicy
metadata: {name: freeze}
spec:
  namespaceSelector: {matchLabels: {tier: prod}}
  plugins:
  - name: maintenance-window
    settings:
      timeZone: Europe/Berlin
      freezes:
      - {from: "2026-11-27 06:00", to: 2026-11-30, reason: peak sales}
      - {from: 2026-12-24, to: 2027-01-01, reason: year end}
