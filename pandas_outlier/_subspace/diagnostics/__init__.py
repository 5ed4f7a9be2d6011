"""What it takes to weigh a description: counts, chance, and what stood in its way."""
