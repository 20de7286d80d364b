description: A cut puts calls and backups on a detour that is too small for both, and priority saves the calls

# To see the calls suffer with the backups, add: --set topology.defaults.discipline=fifo
topology:
  defaults: {bandwidth: 10Mbps, latency: 4ms, discipline: priority}
  links:
    - {from: Office, to: Data centre, bandwidth: 20Mbps}
    - {from: Office, to: Branch}
    - {from: Branch, to: Data centre}

router: link-state

classes: [voice, bulk]

traffic:
  - {from: Office, to: Data centre, class: voice, rate: 2Mbps, size: 200}
  - {from: Office, to: Data centre, class: bulk, rate: 13Mbps, size: 1500}

events:
  - {at: 3s, fail: [Office, Data centre], for: 4s}

duration: 10s

expect:
  classes:
    # Voice is lost only until the cut is noticed.
    voice: {loss: "< 0.5%", delay_ms: {p99: "< 12"}}
