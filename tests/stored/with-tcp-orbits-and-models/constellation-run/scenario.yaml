version: 1
description: ''
duration: 0.2s
warmup: 0s
detect_after: 10ms
seed: 1
max_hops: 196
record_every: 0.1s
router: {name: oracle}
traffic:
- {pattern: flow, rate: 100, arrivals: constant, from: Paris, to: Lagos}
events: []
expect: {}
topology:
  directed: false
  defaults: {bandwidth: unlimited, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  notice: 2s
  constellation:
    planes: 8
    per_plane: 12
    inclination: 55.0
    revolutions_per_day: 12.5
    reach_km: 3500.0
    nearest: 2
    start: 100s
    stations:
    - {name: Paris, latitude: 48.86, longitude: 2.35}
    - {name: Lagos, latitude: 6.52, longitude: 3.38}
  nodes: []
