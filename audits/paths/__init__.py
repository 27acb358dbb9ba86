"""Reasoning paths with a confidence each, which `cisc` and `calibration` share."""
