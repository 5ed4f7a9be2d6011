"""Why a row is odd: kinds of evidence, their common scale, and the rows to compare it with."""
