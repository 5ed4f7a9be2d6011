"""How clusters are shown."""
