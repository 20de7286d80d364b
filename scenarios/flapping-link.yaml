description: A link in Germany50 goes down and up ten times

topology:
  source: sndlib/germany50
  defaults: {bandwidth: 100Mbps}

traffic:
  - {pattern: uniform, rate: 2000}
  - {from: Hamburg, to: Muenchen, rate: 200, arrivals: constant}

events:
  # The summary gives the loss over all ten outages, and the longest recovery.
  - {at: 2s, flap: [Kassel, Fulda], down: 200ms, up: 300ms, count: 10}

duration: 10s
warmup: 1s

expect:
  events.0.recovery_s: "<= 0.1"
  dropped.max_hops: "== 0"            # no packet is caught in a loop
  loss: "<= 0.005"
  routes_optimal: "== 1"
