"""Has the model become worse since the baseline?

Ask the baseline's items afresh, in a random order, and stop as soon as the evidence decides.
"""
