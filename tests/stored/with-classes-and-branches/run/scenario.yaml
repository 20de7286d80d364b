version: 1
description: ''
duration: 0.5s
warmup: 0s
detect_after: 10ms
seed: 1
max_hops: 100
sampling: auto
record_every: 0.1s
router: {name: link-state, bfd: true, hello_ms: 300.0, dead_ms: 900.0, spf_delay_ms: 0.0, spf_hold_ms: 50.0, spf_longest_hold_ms: 5000.0, originate_gap_ms: 0.0, accept_gap_ms: 0.0, flood_burst: 100, flood_gap_ms: 5.0, retransmit_ms: 200.0, fast_reroute: false, drift: 0.1, ecmp: true, wide_metrics: true}
classes:
- {name: voice}
- {name: bulk, weight: 3.0}
traffic:
- {pattern: flow, rate: 100, class: voice, size: 200, arrivals: constant, from: A, to: C}
- {pattern: flow, class: bulk, size: 1500, tcp: cubic, bytes: 300000, from: A, to: D}
events:
- {at: 0.2s, fail: first}
expect: {}
topology:
  directed: false
  defaults: {bandwidth: unlimited, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  nodes:
  - {name: A}
  - {name: C}
  - {name: B}
  - {name: D}
  links:
  - {from: A, to: C, id: first, latency: 2ms, discipline: drr, bandwidth: 10000000}
  - {from: A, to: B, id: second, latency: 3ms, discipline: priority, bandwidth: 10000000}
  - {from: B, to: C, id: third, latency: 3ms, discipline: red, bandwidth: 10000000}
  - {from: C, to: D, id: fourth, latency: 1ms, discipline: fq-codel, bandwidth: 10000000}
notes: []
