"""Raw replies, read into answers, verdicts and probabilities."""
