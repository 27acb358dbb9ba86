"""A judge that corrects what the audits find: order, noise, and confidence that misleads."""
