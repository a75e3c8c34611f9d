name: no windows
hook: select
request:
  settings: {}
error: 'windows is empty; list at least one'
---
name: an unknown zone
hook: select
request:
  settings: {timeZone: Berlin, windows: [{}]}
error: 'timeZone "Berlin" is unknown; use an IANA name such as Europe/Berlin'
---
name: an unknown day
hook: select
request:
  settings: {windows: [{days: [weekdays]}]}
error: 'windows[0]: days lists "weekdays"; write a day such as Sat, or a range such as Mon-Fri'
---
name: a time of twelve hours
hook: select
request:
  settings: {windows: [{from: 10pm}]}
error: 'windows[0]: from is "10pm"; write a time from "00:00" to "23:59"'
---
name: a window of no length
hook: select
request:
  settings: {windows: [{from: "09:00", to: "09:00"}]}
error: 'from and to are the same'
---
name: a date in another order
hook: select
request:
  settings: {freezes: [{from: 24.12.2026, to: 2027-01-01}]}
error: 'freezes[0]: from is "24.12.2026"; write a date such as 2026-12-24'
---
name: a date that does not exist
hook: select
request:
  settings: {freezes: [{from: 2026-02-01, to: 2026-02-02}, {from: 2026-02-27, to: "2026-02-29"}]}
error: 'freezes[1]: to is "2026-02-29"; write a date'
---
name: a freeze with no end
hook: select
request:
  settings: {freezes: [{from: 2026-12-24}]}
error: 'freezes[0]: to is ""; write a date'
---
name: a freeze that ends before it begins
hook: select
request:
  settings: {freezes: [{from: 2026-12-24, to: 2026-01-01}]}
error: 'freezes[0]: to is 2026-01-01, which is not after from, 2026-12-24; check the years'
---
name: an empty list of windows beside freezes
hook: select
request:
  settings: {windows: [], freezes: [{from: 2026-12-24, to: 2026-12-26}]}
error: 'windows is empty; list at least one'
