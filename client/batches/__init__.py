"""Sending calls in rounds: through a vendor's batch API, or as files."""
