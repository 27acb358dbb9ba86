"""Marking answers against their gold: by rule, by a grader, and with the doubt that remains."""
