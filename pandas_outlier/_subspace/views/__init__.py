"""How subspaces are shown."""
