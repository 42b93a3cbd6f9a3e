small:
  samples: 300
  runs: 2
changed:
  samples: 400
  noise: 0.2
  alpha: 0.4
  runs: 3
  seed: 1
