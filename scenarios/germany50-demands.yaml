description: SNDlib's germany50 under its own demand matrix, near capacity; a link out of Frankfurt is cut

topology:
  source: sndlib/germany50
  defaults: {bandwidth: 5Mbps}

traffic:
  # The matrix lists each pair once. `load` is a share of the most that any routing could carry.
  - {matrix: sndlib/germany50, both_ways: true, load: 0.7}

events:
  - {at: 3s, fail: [Frankfurt, Giessen], for: 2s}

duration: 7s
warmup: 1s

expect:
  loss: "<= 0.01"
  events.0.recovery_s: "<= 0.25"
