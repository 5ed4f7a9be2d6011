"""What users get of subspaces."""
