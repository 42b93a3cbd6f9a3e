"""Every tuned constant of `infer`. The engine reads them here as it runs.

Beside each is a value that switches it off or loosens it, and what the scoreboard then shows: the share of
links found, the share of reports that are false, and the share of unwired recordings with any link. As they
stand, those are 0.757, 0.095 and 0.100. To repeat one, run

    make scoreboard PARAMS='draws: 100, constants: {WILD: .inf}'

With so few draws, 0.01 is within chance. The scoreboard also has no growth, panels, wild starts or very short
records, so run the tests too before deleting a constant that changes nothing there.
"""

# Preparing the recording

# A node is read in ranks if a value lies this many median distances from its median.
WILD = 9  # At ∞: 0.728, 0.086, 0.090
# Logs must gain this much ln likelihood ratio for each sample.
UNEVEN = 0.05  # At ∞: 0.757, 0.095, 0.100
# Each lag of a source needs this many samples.
SAMPLES_A_LAG = 20  # At 1: 0.757, 0.095, 0.100
# The deepest lag must keep this share of the rows.
KEPT_ROWS = 0.95  # At 0: 0.767, 0.097, 0.110
# Each lag of the target's own past needs this many samples.
SAMPLES_AN_OWN_LAG = 15  # At 2: 0.758, 0.094, 0.100
# The own past may span this share of a trial.
OWN_SHARE = 0.25  # At 1: 0.757, 0.095, 0.100

# Weights

# How slowly the size of the shared shocks may forget; the likeliest is used.
SCALE_MEMORIES = 0.97, 0.8, 0.5  # At (): 0.752, 0.106, 0.090
# A shock counts towards that size as at most this many usual ones.
LARGEST_SIZE = 8  # At ∞: 0.747, 0.095, 0.100
# What uneven weights must gain, in ln likelihood.
UNEVEN_COST = 10  # At 0: 0.756, 0.095, 0.100
# A sample is a shared event if most nodes' shocks are this many times the usual.
JUMP = 2  # At ∞: 0.754, 0.093, 0.110
# So is one after which most nodes lie this many median distances from their medians.
FAR_OUT = 4.5  # At ∞: 0.757, 0.095, 0.100
# Such events are weighted down if they add this share to the variance.
JUMPS_SHARE = 0.1  # At 0: 0.757, 0.102, 0.090

# Accounts

# The p at which trials' levels, or a time course that they share, earn an account.
ACCOUNT_LEVEL = 0.01  # At 0: 0.746, 0.113, 0.160
# The χ² that a real cycle, step or trend is expected to add in a node.
TERM_SIZE = 19  # At 3: 0.754, 0.101, 0.100
# In a longer record, it is expected to add this share of the shocks' variance.
TERM_SHARE = 0.02  # At 0: 0.758, 0.095, 0.110
# The ln Bayes factor that such a term needs.
MARGIN = 3  # At ∞: 0.711, 0.161, 0.310
# The χ² that a node pays for each place or frequency that it chose. It keeps a source that resembles one.
LOCATED = 16  # At 0: 0.752, 0.093, 0.100
# The χ² that it pays for using others' choices. It must be less than a link costs, or a proxy would win.
BORROWED = 4  # At 0: 0.757, 0.093, 0.100
# The ln Bayes factors past which a cycle's amplitude may follow a line, and a parabola.
LOUD_LINES = 20, 80  # At (): 0.753, 0.095, 0.090
# A node counts as a random walk if its memory would fit into the record fewer than this many times.
WALK_SPAN = 40  # At 0: 0.756, 0.094, 0.090
# The χ² that each lag of a hidden driver costs.
DRIVER_COST = 4  # At 1000: 0.757, 0.102, 0.120

# The search

# The chance that one target's search admits any false term.
SEARCH_LEVEL = 0.05  # At 0.2: 0.766, 0.104, 0.100
# The p at which a further term of the target's own is admitted.
OWN_LEVEL = 0.0015  # At 0.05: 0.769, 0.109, 0.080
# The χ² that each lag of its own past costs, as in Akaike's criterion.
OWN_COST = 2  # At 0: 0.755, 0.102, 0.120
# The lags of own past from which the second search starts.
SHORT_PAST = 2  # At 99: 0.756, 0.092, 0.110
# The share of a pair's error rate that goes to products, and to a second opinion.
SIDE_SHARE = 0.2  # At 0.01: 0.762, 0.097, 0.090
# Two terms are tried together if their correlation is over this.
CORRELATED = 0.6  # At 1: 0.744, 0.089, 0.100

# The test

# Errors, and the factors of products, are clipped at this many standard deviations.
CLIP = 4  # At 1000: 0.753, 0.095, 0.090
# How many times the usual variance a random walk's z has.
WALK_VARIANCE = 1.6  # At 1: 0.767, 0.104, 0.110
# The p at which a check of an assumption fails.
CHECK_LEVEL = 0.01  # At 1e-99: 0.780, 0.112, 0.100
# Once some residuals move together, a node is suspected at this p.
TIE_LEVEL = 0.3  # At ∞: 0.754, 0.095, 0.090
# Such a node's links need this share of the bits of the strongest at either end.
FLOOR = 0.2  # At 0: 0.776, 0.107, 0.100
