name: before a freeze it is open, and wakes when the freeze begins
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: 2026-12-24, to: 2027-01-01, reason: year end}]}
  now: 2026-12-23T22:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open until Thu 2026-12-24 00:00 CET
  requeueAfterSeconds: 3600
---
name: a freeze begins at midnight in the time zone
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: 2026-12-24, to: 2026-12-24}]}
  now: 2026-12-23T23:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: frozen until Fri 2026-12-25 00:00 CET
  requeueAfterSeconds: 86400
---
name: the last date of a freeze is included, and the reason is shown
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: 2026-12-24, to: 2027-01-01, reason: year end}]}
  now: 2027-01-01T22:59:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: "frozen until Sat 2027-01-02 00:00 CET: year end"
  requeueAfterSeconds: 60
---
name: after the last freeze it is open for good
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: 2026-12-24, to: 2027-01-01}]}
  now: 2027-01-01T23:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open
---
name: an empty list of freezes closes nothing
hook: select
request:
  settings: {freezes: []}
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open
---
name: a time of day is local, unless it has an offset
hook: select
request:
  settings: {timeZone: America/New_York, freezes: [{from: "2026-11-27 06:00", to: "2026-11-27T21:00:00+09:00"}]}
  now: 2026-11-27T11:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: frozen until Fri 2026-11-27 07:00 EST
  requeueAfterSeconds: 3600
---
name: freezes that touch or overlap end together, in whatever order they are listed
hook: select
request:
  settings:
    freezes:
    - {from: 2026-06-04, to: 2026-06-05, reason: audit}
    - {from: 2026-06-01, to: 2026-06-02, reason: sale}
    - {from: 2026-06-03, to: 2026-06-04}
  now: 2026-06-01T00:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: "frozen until Sat 2026-06-06 00:00 UTC: sale"
  requeueAfterSeconds: 432000
---
name: a freeze closes a window, until the first window after it
hook: select
request:
  settings: {windows: [{from: "22:00", to: "23:00"}], freezes: [{from: 2026-06-01, to: 2026-06-01}]}
  now: 2026-06-01T22:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: frozen until Tue 2026-06-02 22:00 UTC
  requeueAfterSeconds: 86400
---
name: a freeze cuts an open window short
hook: select
request:
  settings: {windows: [{from: "22:00", to: "04:00"}], freezes: [{from: 2026-06-02, to: 2026-06-02}]}
  now: 2026-06-01T23:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open until Tue 2026-06-02 00:00 UTC
  requeueAfterSeconds: 3600
---
name: the next opening skips the windows of a freeze
hook: select
request:
  settings: {windows: [{from: "22:00", to: "23:00"}], freezes: [{from: 2026-06-02, to: 2026-06-03}]}
  now: 2026-06-01T23:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: closed until Thu 2026-06-04 22:00 UTC
  requeueAfterSeconds: 255600
---
name: a date on which daylight saving ends has 25 hours
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: 2026-10-25, to: 2026-10-25}]}
  now: 2026-10-24T22:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: frozen until Mon 2026-10-26 00:00 CET
  requeueAfterSeconds: 90000
---
name: a date whose midnight is skipped begins when the clocks jump
hook: select
request:
  settings: {timeZone: America/Santiago, freezes: [{from: 2026-09-06, to: 2026-09-06}]}
  now: 2026-09-06T03:30:00Z
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open until Sun 2026-09-06 01:00 -03
  requeueAfterSeconds: 1800
---
name: a time that is repeated means the first
hook: select
request:
  settings: {timeZone: Europe/Berlin, freezes: [{from: "2026-10-25 02:30", to: 2026-10-25}]}
  now: 2026-10-25T00:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: open until Sun 2026-10-25 02:30 CEST
  requeueAfterSeconds: 1800
---
name: a freeze with no end in sight still has a timer
hook: select
request:
  settings: {freezes: [{from: 2026-01-01, to: 9999-12-31}]}
  now: 2026-06-01T00:00:00Z
  items: [{name: a, candidate: true}]
response:
  names: []
  reason: frozen until Sat 10000-01-01 00:00 UTC
  requeueAfterSeconds: 31536000
---
name: a rollback does not wait for a freeze
hook: select
request:
  settings: {freezes: [{from: 2026-06-01, to: 2026-06-01}]}
  now: 2026-06-01T12:00:00Z
  workload: {rollback: true}
  items: [{name: a, candidate: true}]
response:
  names: [a]
  reason: a rollback does not wait for a window
