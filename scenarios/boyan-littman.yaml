description: Boyan and Littman's irregular 6x6 grid, under their paper's node model

# From "Packet Routing in Dynamically Changing Networks" (NIPS 6, 1994). One of its time units is 1 ms here,
# so --set traffic.0.rate=3000 is its load 3. The grid's halves meet only at 20-21 and, the long way, at 32-33.
topology:
  source: irregular-grid-6x6.csv
  defaults: {latency: 1ms, service_rate: 1000, node_queue: unlimited}

router: q-routing

traffic:
  - {pattern: uniform, rate: 1000}

instant_control: true                 # echoes take no time and no bandwidth
max_packets: 1000                     # a new packet is refused while this many are under way
max_hops: 100000

duration: 20s
warmup: 15s                           # lets learning settle

expect:
  loss: "== 0"
  delay_ms.mean: "< 15"
