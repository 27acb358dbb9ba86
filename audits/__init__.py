"""The audits: what to ask, and what the replies show."""
