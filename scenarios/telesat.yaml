description: Telesat's polar shell, 351 satellites at 1,015 km, carries traffic between 16 cities

topology:
  constellation:                      # as filed with the FCC, and modelled by Kassing and others (IMC 2020)
    planes: 27
    per_plane: 13
    inclination: 98.98
    revolutions_per_day: 13.66
    reach_km: 2760
    nearest: 4
    stations: cities.csv
  defaults: {bandwidth: 100Mbps}

traffic:
  - {from: Paris, to: Sydney, rate: 100}
  - {pattern: uniform, rate: 400}

duration: 30s

expect:
  loss: "< 0.1%"
