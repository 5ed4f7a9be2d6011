"""Define the sizes past which a call is refused. docs/inputs.md lists them."""

ROWS = 20_000_000
COLUMNS = 20_000
CELLS = 500_000_000
LEVELS = 1_000_000
CLUSTERS = 10_000
MAHALANOBIS_COLUMNS = 5_000
K_MAX = 500
# Every subspace that is checked holds k_max distances for each outlier and contested row.
TRACKED_DISTANCES = 50_000_000
SAVED_BYTES = 500_000_000
PYTHON_CONSTRAINT_SUBSPACES = 2_000  # Of those that pass the screening.


def refuse_above(limit: int, found: int, what: str, fix: str) -> None:
    if found > limit:
        raise ValueError(f"Too many {what}: {found:,}, and the limit is {limit:,}. {fix}")
