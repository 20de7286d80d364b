version: 1
description: Uses every section of the format
duration: 0.5s
warmup: 50ms
detect_after: 5ms
max_hops: 20
seed: 4
router: {name: q-multipath, batch_ms: 10.0, threshold: 0.02, hello_ms: 50.0, dead_ms: 300.0, hold_ms: 500.0, loss_penalty_ms: 500.0, control_share: 0.015, flowlet_ms: 0.0}
traffic:
- {pattern: uniform, rate: 200}
- {pattern: flow, rate: 100, size: 200, start: 0.1s, arrivals: constant, from: NO, to: '007'}
- pattern: matrix
  rate: 166.66665
  matrix: |
    time_ns,source,target,demand
    0,SE,NO,3
    0,DK,SE,1
- pattern: trace
  trace: |
    time_ns,source,target,size
    250000000,DK,NO,64
events:
- {at: 0.15s, for: 20ms, fail: strait}
- {at: 0.2s, degrade: north, latency: 9ms}
- at: 0.3s
  flap: [DK, '007']
  down: 10ms
  up: 10ms
  count: 2
- at: 0.35s
  add_link: {from: NO, to: '007', latency: 1ms}
- {at: 0.25s, for: 20ms, crash: SE}
expect: {loss: <= 0.5}
topology:
  directed: false
  defaults: {bandwidth: 10000000, queue: 100, loss: 0, service_rate: unlimited, node_queue: 100}
  groups:
    strait:
    - [SE, DK]
    - [DK, NO]
  nodes:
  - {name: NO, lon: 10.75, lat: 59.91}
  - {name: SE, lon: 18.07, lat: 59.33, service_rate: 5000}
  - {name: DK}
  - {name: '007'}
  links:
  - {from: NO, to: SE, id: north, latency: 2082191ns}
  - {from: SE, to: DK, id: SE-DK, latency: 3ms, bandwidth: 20000000, queue: 50, metric: 7}
  - {from: DK, to: NO, id: DK-NO, latency: 4ms, loss: 0.01}
  - {from: DK, to: '007', id: DK-007, latency: 0.5ms}
