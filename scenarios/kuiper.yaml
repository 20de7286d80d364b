description: Kuiper's first shell, 1,156 satellites at 630 km, carries traffic between 16 cities

topology:
  constellation:                      # as filed with the FCC, and modelled by Kassing and others (IMC 2020)
    planes: 34
    per_plane: 34
    inclination: 51.9
    revolutions_per_day: 14.8
    reach_km: 1260
    nearest: 4
    stations: cities.csv
  defaults: {bandwidth: 100Mbps}

traffic:
  - {from: Tokyo, to: Los Angeles, rate: 100}
  - {pattern: uniform, rate: 400}

duration: 30s

expect:
  loss: "< 0.1%"
