"""Show findings to users.

`sentences` fills in a finding's templates, and `comparisons` words a cell against its peers.
`peers_query` selects those peers in pandas, and `tables` builds the frames that users get.
"""
