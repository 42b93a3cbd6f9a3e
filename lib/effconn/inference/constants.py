"""Every tuned constant of `infer`. The engine reads them here as it runs."""

# Preparing the recording
WILD = 9
UNEVEN = 0.05
EMPTY_BAND = 1e-6
BAND_EDGE = 1e-3
SCALE_MEMORIES = 0.97, 0.8, 0.5
JUMP = 2.5
SAMPLES_A_LAG = 20
KEPT_ROWS = 0.95
SAMPLES_AN_OWN_LAG = 15
OWN_SHARE = 0.25

# Accounts
ACCOUNT_LEVEL = 0.01
TERM_SIZE = 19
MARGIN = 3
LOCATED = 5
LOUD_LINES = 20, 80
WALK_SPAN = 40
DRIVER_COST = 4
DRIVER_MEMORIES = 0.6, 0.9
DRIVER_NODES = 2.5

# The search
SEARCH_LEVEL = 0.05
OWN_LEVEL = 0.0015
OWN_COST = 2
SHORT_PAST = 2
SIDE_SHARE = 0.2
CORRELATED = 0.6

# The test
CLIP = 4
CLIP_ERRORS = 3.75
WALK_VARIANCE = 1.6
TIE_LEVEL = 0.3
TIE_SIZE = 0.01
FLOOR = 0.2
CHECK_LEVEL = 0.01

# posterior
LEAST_INFLATION = (
    1.25  # of a χ², at which samples count as fewer: with none, chance costs short records links
)
JUMPS_SHARE = 0.1
LARGEST_SIZE = 8
UNEVEN_COST = 10
STAGGER = 0.5
LEVEL_COST = 0.2
