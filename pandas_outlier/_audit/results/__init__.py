"""What users get of a report."""
