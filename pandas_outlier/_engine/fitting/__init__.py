"""Fit the statistical models that the checks use to predict a cell.

- Regression on other columns: `predictors` lists the candidate terms, `least_squares` selects among
  them, and `robust_regression` fits them, with a model of the residual scale.
- Exact relations: `equations` uses the same selection to find sums and products.
- Time series: `calendar` derives cycles from dates, `timeline` sorts the rows and computes moving
  windows, and `decomposition` decomposes a column into seasonality, level and residual.
- Tests: `drift` asks whether a relation changes over time, and `distribution_tests` compares
  distributions.
"""
