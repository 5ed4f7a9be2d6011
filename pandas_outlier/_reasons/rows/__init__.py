"""What is odd about a whole row, though no single cell of it need be."""
