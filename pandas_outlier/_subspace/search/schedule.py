"""Set how a search spends its time and effort. None of this bears on what a status proves.

A share is a fraction of the time that is left when its step begins.
"""

# Under "auto", the gap objective must find a solution in this share, or make way for coverage.
STRICT_OBJECTIVE = 0.4
# Choosing the budget takes this share, and leaves the rest for the proof at that budget.
CHOOSING_THE_BUDGET = 0.4
# Looking for a single subspace takes this share, since the solver then has little to do.
EXPLORING_FOR_ONE = 0.92
# Choosing several subspaces is harder, so more time is left for the solver.
EXPLORING_FOR_SEVERAL = 0.75
# A choice between two sizes only improves the incumbent, so most time is kept for the next size.
CHOOSING_BETWEEN_SIZES = 0.3
# The last choice leaves a little for dropping features.
LAST_CHOICE = 0.7
# Removing a needless feature is worth this many seconds, even past the deadline.
DROPPING_OVERTIME = 0.3
# Building the final solution takes about this many seconds per k-distance of a contested row.
FINISHING_PER_DISTANCE = 1e-7
# That time is kept back from the search, up to this share.
MOST_FINISHING = 0.1
# Where an enumeration follows, annealing only has to supply an incumbent.
ANNEALING_BEFORE_ENUMERATION = 0.1
# Where there are too many subspaces to enumerate, annealing is the main source of solutions.
ANNEALING_ALONE = 0.6

# Up to this many subspaces are enumerated at once, without annealing first.
QUICK = 30_000
# More subspaces than this take too long to enumerate, so other methods come first.
ENUMERABLE = 2_000_000
# Once the objective is proved, enumeration can only break ties, which is worth this many subspaces.
WORTH_A_TIE_BREAK = 10 * QUICK
# Annealing restarts at most this often before the next stage, since each restart gains less.
RESTARTS = 60
# A new sample of rows is drawn after this many restarts, in case the last one misleads.
RESTARTS_PER_SAMPLE = 10
# Once the objective is proved, a few more restarts may still find fewer features.
RESTARTS_AFTER_PROOF = 3
# One restart is allowed for this many subspaces left, so that annealing stays the smaller cost.
SUBSPACES_PER_RESTART = 30_000
