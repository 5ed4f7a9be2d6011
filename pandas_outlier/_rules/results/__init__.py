"""What users get of rules."""
