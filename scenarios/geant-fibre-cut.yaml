description: GÉANT 2012 under load; its busiest link is cut, then repaired

topology:
  source: topozoo/Geant2012           # 37 countries; latencies come from the distances between them
  defaults: {bandwidth: 10Mbps}       # scaled down from the real links, so that queues matter

traffic:
  - {pattern: uniform, rate: 4000}
  - {from: DE, to: AT, rate: 100}     # between the two ends of the link that is cut
  - {from: NL, to: HU, rate: 100}     # only passes over it

events:
  # More than a quarter of all best routes use this link.
  - {at: 5s, fail: [DE, AT]}
  - {at: 9s, repair: [DE, AT]}

duration: 12s
# Classic Q-routing starts from nothing, so its first packets wander and fill the queues. The warm-up
# leaves that out of the figures, but some detours learned then stay: it never retries a link it has left.
warmup: 3s

expect:
  loss: "<= 0.002"
  events.0.recovery_s: "<= 0.25"
  routes_optimal: ">= 0.95"
