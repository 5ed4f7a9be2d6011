"""How a search spends its time and effort. None of it bears on what a status proves.

A share is of the time that is left when its step begins.
"""

# Under "auto", the strict attempt must show a description in this share, or make way.
STRICT_OBJECTIVE = 0.4
# Choosing the budget leaves the rest for proving the description at that budget.
CHOOSING_THE_BUDGET = 0.4
# Looking for subspaces leaves time for the solver, which needs more to choose several.
EXPLORING_FOR_ONE = 0.92
EXPLORING_FOR_SEVERAL = 0.75
# A choice between two sizes only raises the bar, so most of the time is kept for the next size.
CHOOSING_BETWEEN_SIZES = 0.3
# The last choice leaves a little for dropping features.
LAST_CHOICE = 0.7
# Even past the deadline, a needless feature is worth this many seconds.
DROPPING_OVERTIME = 0.3
# Settling a description takes about so many seconds for each distance of a contested row. That
# is kept back from the search, up to this share.
FINISHING_PER_DISTANCE = 1e-7
MOST_FINISHING = 0.1
# Local search only raises the bar where a sweep will follow. Elsewhere it is the main hope.
ANNEALING_BEFORE_ENUMERATION = 0.1
ANNEALING_ALONE = 0.6

# Numbers of subspaces: so few that a sweep comes first, and so few that one is tried at all.
QUICK = 30_000
ENUMERABLE = 2_000_000
# Once the objective is proved, a sweep can only break ties, and is worth this many subspaces.
WORTH_A_TIE_BREAK = 10 * QUICK
# Restarts of local search: in all, on one sample of rows, and after the objective is proved.
RESTARTS = 60
RESTARTS_PER_SAMPLE = 10
RESTARTS_AFTER_PROOF = 3
# A sweep goes through about so many subspaces in the time that one restart is worth.
SUBSPACES_PER_RESTART = 30_000
