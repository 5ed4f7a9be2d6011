"""How reasons are shown."""
