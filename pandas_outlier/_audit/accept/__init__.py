"""Leave out the findings that the user accepted, or that are within a tolerance."""
