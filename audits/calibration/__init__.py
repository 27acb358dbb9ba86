"""When a model says 90%, is it right nine times in ten?

Compare confidence with outcomes in bins, against what noise alone would show.
"""
