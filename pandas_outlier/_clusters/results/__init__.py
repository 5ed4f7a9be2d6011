"""What users get of clusters."""
