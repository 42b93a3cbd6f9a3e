"""Every tuned constant of `infer`. The engine reads them here as it runs.

Each comment ends with a value that switches the constant off, or loosens it, and what the scoreboard then
shows: the share of links found, the share of reports that are false, and the share of unwired recordings with
any link. To repeat one, run `make scoreboard PARAMS="WILD: .inf"`. As they stand: BASE
"""

# Preparing the recording

# A node is read in ranks if a value lies this many median distances from its median.
WILD = 9
# Logs must gain this much ln likelihood ratio for each sample.
UNEVEN = 0.05
# Each lag of a source needs this many samples.
SAMPLES_A_LAG = 20
# The deepest lag must keep this share of the rows.
KEPT_ROWS = 0.95
# Each lag of the target's own past needs this many samples.
SAMPLES_AN_OWN_LAG = 15
# The own past may span this share of a trial.
OWN_SHARE = 0.25

# Weights

# How slowly the size of the shared shocks may forget; the likeliest is used.
SCALE_MEMORIES = 0.97, 0.8, 0.5
# A shock counts towards that size as at most this many usual ones.
LARGEST_SIZE = 8
# What uneven weights must gain, in ln likelihood.
UNEVEN_COST = 10
# A sample is a shared event if most nodes' shocks are this many times the usual.
JUMP = 2
# Such events are weighted down if they add this share to the variance.
JUMPS_SHARE = 0.1

# Accounts

# The p at which trials' levels, or a time course that they share, earn an account.
ACCOUNT_LEVEL = 0.01
# The χ² that a real cycle, step or trend is expected to add in a node.
TERM_SIZE = 19
# The ln Bayes factor that such a term needs.
MARGIN = 3
# The χ² that a node pays for each place or frequency that it chose. It keeps a source that resembles one.
LOCATED = 16
# The ln Bayes factors past which a cycle's amplitude may follow a line, and a parabola.
LOUD_LINES = 20, 80
# A node counts as a random walk if its memory would fit into the record fewer than this many times.
WALK_SPAN = 40
# The χ² that each lag of a hidden driver costs.
DRIVER_COST = 4

# The search

# The chance that one target's search admits any false term.
SEARCH_LEVEL = 0.05
# The p at which a further term of the target's own is admitted.
OWN_LEVEL = 0.0015
# The χ² that each lag of its own past costs, as in Akaike's criterion.
OWN_COST = 2
# The lags of own past from which the second search starts.
SHORT_PAST = 2
# The share of a pair's error rate that goes to products, and to a second opinion.
SIDE_SHARE = 0.2
# Two terms are tried together if their correlation is over this.
CORRELATED = 0.6

# The test

# Errors, and the factors of products, are clipped at this many standard deviations.
CLIP = 4
# How many times the usual variance a random walk's z has.
WALK_VARIANCE = 1.6
# The p at which a check of an assumption fails.
CHECK_LEVEL = 0.01
# Once some residuals move together, a node is suspected at this p.
TIE_LEVEL = 0.3
# Such a node's links need this share of the bits of the strongest at either end.
FLOOR = 0.2
