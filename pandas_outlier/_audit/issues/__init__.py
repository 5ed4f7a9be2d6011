"""Group findings into issues, and give each its key, severity, priority and sentence."""
