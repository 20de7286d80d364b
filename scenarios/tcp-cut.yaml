description: A download crosses the USA, and rides out the cut of a link on its way

topology:
  source: topozoo/Abilene
  defaults: {bandwidth: 20Mbps}

traffic:
  - {from: Seattle, to: New York, tcp: cubic, bytes: 15MB}

events:
  - {at: 3s, fail: [Denver, Kansas City], for: 3s}

duration: 10s

expect:
  tcp.completed: 1
  tcp.completion_ms.max: "< 9000"
