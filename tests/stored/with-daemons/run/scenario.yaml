version: 1
description: ''
duration: 1s
warmup: 0s
detect_after: 10ms
seed: 1
max_hops: 100
sampling: auto
record_every: 0.25s
router: {name: bird-ospf, bfd: false, ecmp: true, retransmit_ms: 2000}
traffic:
- {pattern: flow, rate: 20, arrivals: constant, from: A, to: B}
events: []
expect: {}
topology:
  directed: false
  defaults: {bandwidth: unlimited, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  nodes:
  - {name: A}
  - {name: B}
  links:
  - {from: A, to: B, id: A-B, latency: 2ms, bandwidth: 10000000}
notes: ['bird-ospf follows the wall clock, so a run takes its full length and does not repeat', 'a link with no metric is given its cost, in units of 0.05 µs']
