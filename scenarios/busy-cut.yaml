description: A busy US backbone loses its busiest link, and must spread the traffic anew

topology:
  source: sndlib/janos-us             # 26 cities; latencies come from the distances between them
  defaults: {bandwidth: 10Mbps}       # slow, so that every packet is played and the run takes seconds

traffic:
  - {pattern: uniform, rate: 12188}    # 90% of the most that any routing could carry after the cut

events:
  - {at: 2s, fail: [SaltLakeCity, Denver]}

duration: 6s
warmup: 1s

expect:
  loss: "<= 0.001"
