version: 1
description: ''
duration: 2s
warmup: 0s
detect_after: 10ms
seed: 1
max_hops: 100
sampling: auto
router: {name: link-state, bfd: true, hello_ms: 300.0, dead_ms: 900.0, spf_delay_ms: 0.0, spf_hold_ms: 50.0, spf_longest_hold_ms: 5000.0, originate_gap_ms: 0.0, accept_gap_ms: 0.0, flood_burst: 100, flood_gap_ms: 5.0, retransmit_ms: 200.0, fast_reroute: false, drift: 0.1, ecmp: true, wide_metrics: true}
traffic:
- {pattern: uniform, rate: 500}
events:
- at: 0.1s
  fail: ['3', '0']
expect: {loss: < 0.1%}
topology:
  directed: false
  defaults: {bandwidth: unlimited, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  nodes:
  - {name: '0'}
  - {name: '1'}
  - {name: '2'}
  - {name: '3'}
  links:
  - {from: '0', to: '1', id: 0-1, latency: 1ms}
  - {from: '1', to: '2', id: 1-2, latency: 1ms}
  - {from: '2', to: '3', id: 2-3, latency: 1ms}
  - {from: '3', to: '0', id: 3-0, latency: 1ms}
