"""Words, HTML and plots of facts that were computed elsewhere."""
