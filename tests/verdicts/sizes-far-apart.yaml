topology:
  links:
  - {id: c0, from: A, to: B, bandwidth: 10G, metric: 1, latency: 6}
  - {id: c1, from: B, to: C, bandwidth: 10G, metric: 1, latency: 8}
  - {id: c2, from: C, to: D, bandwidth: 10G, metric: 2, latency: 4}
  - {id: c3, from: D, to: E, bandwidth: 10G, metric: 1, latency: 7}
  - {id: c4, from: E, to: F, bandwidth: 400G, metric: 2, latency: 5}
  - {id: c5, from: F, to: A, bandwidth: 10G, metric: 1, latency: 7}
  - {id: c6, from: D, to: A, bandwidth: 10G, metric: 1, latency: 9, reverse_metric: 1}
  - {id: c7, from: F, to: E, bandwidth: 10G, metric: 1, latency: 5}
  - {id: c8, from: B, to: E, bandwidth: 10G, metric: 1, latency: 5, reverse_metric: 2}
  - {id: c9, from: B, to: C, bandwidth: 400G, metric: 2, latency: 8, reverse_metric: 3}
  nodes:
  - {name: A}
  - {name: B}
  - {name: C}
  - {name: D}
  - {name: E, relays: false}
  - {name: F}
router: link-state
duration: 5
events:
- {at: 2, scale_traffic: 1.5}
traffic:
- {from: A, to: F, rate: 1000bps}
- {from: A, to: E, rate: 300000000bps}
- {from: E, to: D, rate: 1000bps}
- {from: D, to: B, rate: 1000000bps}
- {from: B, to: A, rate: 1000000bps}
