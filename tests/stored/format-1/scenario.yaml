version: 1
description: Uses every section of the format
topology:
  nodes: [{name: NO, lon: 10.75, lat: 59.91}, {name: SE, lon: 18.07, lat: 59.33, service_rate: 5000}]
  links:
    - {from: NO, to: SE, id: north}
    - {from: SE, to: DK, latency: 3ms, bandwidth: 20Mbps, queue: 50, metric: 7}
    - {from: DK, to: NO, latency: 4, loss: 1%}
    - {from: DK, to: "007", latency: 500us}
  defaults: {bandwidth: 10Mbps}
  groups: {strait: [[SE, DK], [DK, NO]]}
router: {name: q-multipath, hello_ms: 50}
traffic:
  - {pattern: uniform, rate: 200}
  - {from: NO, to: "007", rate: 100, size: 200, arrivals: constant, start: 0.1s}
  - matrix: |
      source,target,demand
      SE,NO,3
      DK,SE,1
    load: 0.05
  - trace: |
      time,source,target,size
      0.25,DK,NO,64
events:
  - {at: 0.15, fail: strait, for: 20ms}
  - {at: 0.2, degrade: north, latency: 9}
  - {at: 0.3, flap: [DK, "007"], down: 10ms, up: 10ms, count: 2}
  - {at: 0.35, add_link: {from: NO, to: "007", latency: 1}}
outages: |
  time,event,node
  0.25,down,SE
  0.27,up,SE
history: {compress: 1}
duration: 0.5s
warmup: 50ms
detect_after: 5ms
max_hops: 20
seed: 4
expect: {loss: "<= 0.5"}
