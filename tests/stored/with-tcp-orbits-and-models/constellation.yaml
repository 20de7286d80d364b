version: 1
topology:
  constellation:
    planes: 8
    per_plane: 12
    inclination: 55
    revolutions_per_day: 12.5
    reach_km: 3500
    nearest: 2
    start: 100s
    stations:
      - {name: Paris, latitude: 48.86, longitude: 2.35}
      - {name: Lagos, latitude: 6.52, longitude: 3.38}
router: oracle
record_every: 100ms
traffic: [{from: Paris, to: Lagos, rate: 100, arrivals: constant}]
duration: 0.2s
