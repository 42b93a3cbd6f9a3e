"""`infer`, `odp` and `posterior`: the papers' methods, made safe for real recordings.

One link's way through `infer`, with the method behind each step:

1. `prepare` chooses how to read each node (`readings`), and how far back to look (`lags`).
2. `accounts` makes a few versions of the recording, less what the clock or the trials explain
   (`deterministic`), with `weights`, or given hidden `drivers`.
3. `selection` runs Lizier and Rubinov's (2012) greedy search in each one's `design`, and the `likeliest` of
   the `fits` decides for each target. By default the bits are Gaussian (Barnett, Barrett and Seth, 2009).
4. `evidence` gives each term one robust test, with White's (1980) and Bartlett's (1935) variances. The tests
   make a `table`, in which later steps can only raise a p. There a p has answered for all the pair's terms,
   by its share of their error rate: that of its lag (`prepare`), its form (`terms`) and its reading (`run`).
5. Where the residuals move `together`, a link meets the model of the sensors. For what that leaves
   unexplained it needs an arrow of time, and a share of the bits of the strongest link beside it.
6. `decide` applies Benjamini and Hochberg's (1995) rule, and checks the `assumptions`.

`run` calls these in turn. docs/infer.md is the same for a referee, and docs/references.md has the sources.
"""
