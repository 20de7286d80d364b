description: Starlink's first shell, 1,584 satellites at 550 km, carries traffic between 16 cities

topology:
  constellation:                      # as filed with the FCC, and modelled by Kassing and others (IMC 2020)
    planes: 72
    per_plane: 22
    inclination: 53
    revolutions_per_day: 15.05
    reach_km: 1090
    nearest: 4
    stations: cities.csv
  defaults: {bandwidth: 100Mbps}

traffic:
  - {from: London, to: New York, rate: 100}
  - {pattern: uniform, rate: 400}

duration: 30s

expect:
  loss: "< 0.1%"
