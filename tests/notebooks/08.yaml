small:
  nodes: 4
  samples: 200
  networks: 1
changed:
  full: true
  nodes: 5
  samples: 240
  networks: 2
  seed: 1
