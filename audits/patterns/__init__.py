"""The flaws that a model finds in the least and the most confident paths."""
