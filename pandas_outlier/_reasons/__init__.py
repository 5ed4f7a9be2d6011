"""A reason for each outlier: the subspace where it stands out, and the rows to compare it to."""
