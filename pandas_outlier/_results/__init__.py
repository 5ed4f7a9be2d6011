"""What users get back: results with the frame's own labels on them."""
