version: 1
topology:
  links:
    - {from: A, to: B, latency: 2ms, bandwidth: 10Mbps, metric: 10, queue: 20kB}
    - {from: B, to: C, latency: 3ms, bandwidth: 10Mbps, metric: 10}
    - {from: A, to: D, latency: 4ms, bandwidth: 10Mbps, metric: 30}
    - {from: D, to: C, latency: 4ms, bandwidth: 10Mbps, metric: 30}
  endpoints: [A, C]
  schedule: |
    time, from, to, latency
    0s, B, D, 1ms
    0.3s, B, D, 2ms
    0.4s, B, D, down
sampling: 4
record_every: 100ms
traffic:
  - {from: A, to: C, rate: 8Mbps, conversations: 20}
  - {from: C, to: A, tcp: cubic, bytes: 50kB}
events:
  - {at: 0.1s, set_metric: [A, B], metric: 100}
  - {at: 0.2s, drain: B}
duration: 0.5s
