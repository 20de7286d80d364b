version: 1
topology:
  source: links.csv
columns: {Bearer: id, Remarks: ignore}
classes: [voice, {name: bulk, weight: 3}]
router: link-state
record_every: 100ms
traffic:
  - {from: A, to: C, rate: 100, size: 200, arrivals: constant, class: voice}
  - {from: A, to: D, tcp: cubic, bytes: 300kB, class: bulk}
events:
  - {at: 0.2s, fail: first}
duration: 0.5s
