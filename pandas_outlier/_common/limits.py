"""Define the sizes past which a call is refused. docs/inputs.md lists them."""

# Reading and sorting take several copies of a column, and at this length each is 160 MB.
ROWS = 20_000_000
# This covers a table of gene expressions. Every column is read and judged on its own, in Python.
COLUMNS = 20_000
# As float64, this many cells take 4 GB on top of the user's frame.
CELLS = 500_000_000
# Each level is a Python object, and a category with more of them is really an identifier.
LEVELS = 1_000_000
# More clusters suggest the wrong column. Their positions must also fit in 16 bits.
CLUSTERS = 10_000
# The covariance matrix of this many columns takes 200 MB, and inverting it takes cubic time.
MAHALANOBIS_COLUMNS = 5_000
# The time and memory of a neighbor search grow with the number of neighbors that it keeps.
K_MAX = 500
# Every subspace that is checked holds k_max distances for each outlier and contested row.
TRACKED_DISTANCES = 50_000_000
# A saved file is built and parsed in memory, which takes several times its size.
SAVED_BYTES = 500_000_000
# That solver backtracks in pure Python over the subspaces that pass the screening.
PYTHON_CONSTRAINT_SUBSPACES = 2_000


def refuse_above(limit: int, found: int, what: str, fix: str) -> None:
    """Raise a ValueError that ends with `fix` if more than `limit` of something were found."""
    if found > limit:
        raise ValueError(f"Too many {what}: {found:,}, and the limit is {limit:,}. {fix}")
