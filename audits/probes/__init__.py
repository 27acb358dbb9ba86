"""Counterfactual probes: change one thing about an answer, keep its content, and judge it again."""
