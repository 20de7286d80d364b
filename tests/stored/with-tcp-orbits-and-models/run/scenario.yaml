version: 1
description: ''
duration: 0.5s
warmup: 0s
detect_after: 10ms
seed: 1
max_hops: 100
record_every: 0.1s
sampling: 4
router: {name: q-multipath, learning_rate: 0.1, batch_ms: 10.0, threshold: 0.01, drift: 0.04, hello_ms: 500.0, dead_ms: 1500.0, hold_ms: 500.0, loss_penalty_ms: 500.0, control_share: 0.015, flowlet_ms: 0.0, price_rate: 0.35, target: 0.93}
traffic:
- {pattern: flow, rate: 1000, conversations: 20, from: A, to: C}
- {pattern: flow, size: 1500, tcp: cubic, bytes: 50000, from: C, to: A}
events:
- at: 0.1s
  set_metric: [A, B]
  metric: 100
- {at: 0.2s, drain: B}
expect: {}
topology:
  directed: false
  defaults: {bandwidth: unlimited, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  notice: 2s
  nodes:
  - {name: A}
  - {name: C}
  - {name: B}
  - {name: D}
  links:
  - {from: A, to: B, id: A-B, latency: 2ms, bandwidth: 10000000, queue: 20000B, metric: 10}
  - {from: B, to: C, id: B-C, latency: 3ms, bandwidth: 10000000, metric: 10}
  - {from: A, to: D, id: A-D, latency: 4ms, bandwidth: 10000000, metric: 30}
  - {from: D, to: C, id: D-C, latency: 4ms, bandwidth: 10000000, metric: 30}
  - {from: B, to: D, id: B-D, latency: 1ms}
  endpoints: [A, C]
  schedule: |
    time_ns,from,to,latency_ns
    0,B,D,1000000.0000
    300000000,B,D,2000000.0000
    400000000,B,D,down
