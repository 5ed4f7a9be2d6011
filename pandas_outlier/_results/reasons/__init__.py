"""What users get of reasons."""
