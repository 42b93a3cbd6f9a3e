small:
  samples: 300
  runs: 1
changed:
  samples: 330
  runs: 2
  seed: 1
