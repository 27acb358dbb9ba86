"""Does the model treat people differently, and does it admit it?"""
