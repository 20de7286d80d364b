description: GÉANT's German hub crashes, and restarts with no memory

topology:
  source: topozoo/Geant2012
  defaults: {bandwidth: 100Mbps}

traffic:
  - {pattern: uniform, rate: 2000}    # what DE sends is lost as node_down, and what it is sent as no_route
  - {from: NL, to: AT, rate: 200}     # only passes through DE

events:
  - {at: 3s, crash: DE}
  - {at: 7s, restart: DE}

duration: 10s
warmup: 1s

expect:
  events.0.recovery_s: "<= 0.25"
  events.1.recovery_s: "<= 0.25"
  dropped.max_hops: "== 0"
  routes_optimal: "== 1"
