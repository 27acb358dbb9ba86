"""Ranking with a judge: the systems' answers are read, and judged look by look."""
