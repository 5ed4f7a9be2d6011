"""Table-level checks: drift against a baseline, repeated rows, and gaps in a regular series.

`answers` is the entry point. `repeats` and `moments` work on any table, and `daylight_saving` tells
`moments` which gaps a change of the clock explains.

The other modules test a batch for drift. `periods` cuts the history into periods as long as the
batch, `clumps` finds groups of correlated rows, and `batch` holds both. `shares`, `shifts` and
`clocks` define measures, which are scores for each row whose mean may drift. `replay` is the
backtest that gives a change in such a mean its p-value, and `counts` applies it to the number of
rows. `changes` runs the tests, asks `segments` and `swaps` where a change lies, and reports each
cause once, as the `TableFinding` of `finding`.

Throughout, a "surprise" is minus the natural log of a p-value.
"""
