"""What every audit is built from."""
