"""The constraint models, and the solvers that they are handed to."""
