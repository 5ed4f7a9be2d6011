"""Kuo and Davidson's subspace description problem on arrays, and its solvers."""
