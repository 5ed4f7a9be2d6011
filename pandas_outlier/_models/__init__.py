"""Why the user's own model flags a row: the fewest believable changes that let it go."""
