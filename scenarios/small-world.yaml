description: Classic Q-routing on a directed graph where two nodes cannot be reached

# The 12-node graph from Sébastien Gilbert's "Routing in a sparse graph" (MIT licence).
# Only nodes 1 and 7 have links to each other, so nobody else can reach them. Classic Q-routing
# cannot learn that: such packets wander until the hop limit. Try --router q-multipath, which
# drops them at the source as no_route.
topology:
  source: small-world-12.csv
  directed: true

router: q-routing

traffic:
  - {pattern: uniform, rate: 300}
  - {from: 4, to: 11, rate: 20}       # the best route is 4, 3, 5, 11, at a cost of 2.1
  - {from: 0, to: 7, rate: 5}         # has no route

duration: 10s
warmup: 2s

expect:
  dropped.max_hops: "> 0"
  flows.1.delivered: "== 0"
  loss: "<= 0.2"                      # 20 of the 132 pairs have no route
