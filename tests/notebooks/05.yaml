small:
  lengths: [30, 60]
  runs: 2
  networks: 1
  samples: 150
changed:
  strength: 0.8
  lengths: [30, 70]
  runs: 3
  networks: 2
  samples: 180
  seed: 1
