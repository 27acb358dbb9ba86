"""Can a judge that grades one answer at a time be trusted?

Set its grades against labels, ask again to measure its noise, and change each answer's form.
"""
