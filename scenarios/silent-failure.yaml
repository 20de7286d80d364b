description: An Abilene link dies with no signal; only missing hellos reveal it

topology:
  source: topozoo/Abilene
  defaults: {bandwidth: 100Mbps}

traffic:
  - {pattern: gravity, rate: 1000}
  - {from: Seattle, to: New York, rate: 200}

events:
  # Both ends still see the link as up. Try --router q-routing: a lost packet brings it no echo,
  # so it learns nothing and keeps sending.
  - {at: 4s, fail: [Denver, Kansas City], silent: true, for: 4s}

duration: 12s
warmup: 1s

expect:
  events.0.recovery_s: "<= 1"
  loss: "<= 0.03"
  routes_optimal: "== 1"              # the link is taken again once it works
