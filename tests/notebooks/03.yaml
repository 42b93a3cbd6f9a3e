small:
  nodes: 6
  links: 9
  lengths: [30, 60]
  networks: 2
changed:
  nodes: 7
  links: 10
  noise: 0.1
  lengths: [30, 80]
  alpha: 0.05
  networks: 3
  seed: 1
