"""Several systems in order of merit, from a judge's verdicts on their answers."""
