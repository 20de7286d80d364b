# The reward-matrix article's example. The link from a to itself counts only for `qroute solve`.
topology:
  directed: true
  links:
    - {from: a, to: a}
    - {from: a, to: b}
    - {from: a, to: c}
    - {from: a, to: d}
    - {from: b, to: d}
    - {from: c, to: d}
