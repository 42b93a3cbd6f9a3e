small:
  copies: 2
  trials: 2
changed:
  copies: 3
  length: 60
  order: 2
  trials: 3
  seed: 1
