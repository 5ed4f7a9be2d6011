"""Rank the rows of a table by how much they resemble a few known outliers.

`api` has the steps of `find_similar`. `encoding` turns the columns into numbers, and `ranker` fits
three classifiers to them and combines their ranks. `shared` finds the conditions that a row has in
common with the known outliers, and `sentences` words them.
"""
