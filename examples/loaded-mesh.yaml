description: Five nodes, with more traffic from A to D than its shortest path can carry
topology:
  defaults: {bandwidth: 5Mbps, queue: 30}
  links:
    - {from: A, to: B, latency: 2}
    - {from: B, to: D, latency: 2}
    - {from: A, to: C, latency: 4}
    - {from: C, to: D, latency: 4}
    - {from: B, to: C, latency: 3}
    - {from: D, to: E, latency: 2}
    - {from: C, to: E, latency: 5}
traffic:
  - {from: A, to: D, rate: 650}
  - {pattern: uniform, rate: 600}
duration: 4s
