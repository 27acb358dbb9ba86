"""Functions of arrays. Knows no model."""
