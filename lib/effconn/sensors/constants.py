"""Every choice that was tuned. They were tuned on sparse simulated networks behind imperfect sensors."""

# What counts as evidence.
LEVEL = 0.005  # of the screen, and of the tests of fit and of reversibility: how often chance may fail each
CLOSE_FIT = 1.1  # the misfit that passes anyway, since among many nodes a test fails on a flaw in any one
ROWS_A_COLUMN = 4  # of the long autoregression; with fewer, a wrong model passes the test of fit
DRIVER_PENALTY = 6  # in links, since a driver can mimic any few ties, or a real hub
LEAST_CHANCE = 400  # a deviance; under it, as in a few nodes, missing structure would pass for overdispersion
OUTLYING = 2  # × the median row's squared Mahalanobis length: a longer row is scaled to this

# The model's reach.
ORDER = 6  # of the long autoregression, which must hold the moving average that noise makes
NEAR = 2  # the lags over which a driver's effect, or one faster than the sampling, may be spread
SPARSE = 10  # parameters a node: a round weighs this many, and a model that is worth finding needs no more

# The search.
HOPE = 3  # a climb is given up when it is further behind than this many of its last round's gains
STRIDE = 2  # parameters a node that one round may add
STEPS = 6  # of scoring in one fit; the next round takes up what is left
NEGLIGIBLE = 0.1  # χ² a parameter: a smaller step moves the estimates by under a third of a standard error
SLOW = 0.7  # the persistence with which a driver starts
MANY_NODES = 30  # from here up, false peaks fit badly, so the first start that fits is enough
