"""Whole jobs: a run, a comparison, a night, a probe."""
