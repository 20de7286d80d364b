description: GÉANT 2012 under load; its busiest link is cut, then repaired

topology:
  source: topozoo/Geant2012           # 37 countries; latencies come from the distances between them
  defaults: {bandwidth: 10Mbps}       # scaled down from the real links, so that queues matter

traffic:
  - {pattern: uniform, rate: 4000}
  - {from: NL, to: HU, rate: 100}     # its best route crosses the link that is cut
  - {from: UK, to: GR, rate: 100}     # and this one's does not

events:
  # More than a quarter of all best routes use this link.
  - {at: 6s, fail: [DE, AT]}
  - {at: 11s, repair: [DE, AT]}

duration: 15s
warmup: 3s                            # lets classic Q-routing learn before it is measured

expect:
  loss: "<= 0.002"
  events.0.recovery_s: "<= 0.25"
  routes_optimal: ">= 0.95"
