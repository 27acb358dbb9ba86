"""Suites generated from a seed, with answers known by construction."""
