description: Two homes each upload a file during a call. One has a plain buffer, and the other fq-codel

# TCP fills whatever buffer it finds, and the call's packets wait behind it.
# With fq-codel the call passes the upload, which is all but as fast.
topology:
  defaults: {bandwidth: 10Mbps, latency: 10ms, queue: 300}
  links:
    - {from: Bloated, to: Internet}
    - {from: Cured, to: Internet, discipline: fq-codel}

router: shortest-path

# Neither discipline looks at classes. Here they only keep the figures apart.
classes: [fifo call, cured call, uploads]

traffic:
  - {from: Bloated, to: Internet, class: fifo call, rate: 50, size: 200, arrivals: constant}
  - {from: Cured, to: Internet, class: cured call, rate: 50, size: 200, arrivals: constant}
  - {from: Bloated, to: Internet, class: uploads, tcp: cubic, start: 2s}
  - {from: Cured, to: Internet, class: uploads, tcp: cubic, start: 2s}

duration: 20s

expect:
  classes:
    fifo call: {delay_ms: {p99: "> 300"}}
    cured call: {delay_ms: {p99: "< 15"}, loss: 0}
  flows.3.tcp.goodput_bps: "> 8e6"
