small:
  samples: 100
  runs: 2
changed:
  samples: 120
  runs: 3
  seed: 1
