"""Find the subspaces worth choosing among, and prove that none was missed. Start at search.py."""
