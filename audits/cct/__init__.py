"""Do a model's explanations name what really moved its answer?

Insert one word, measure how far the label probabilities move, and correlate that with whether the
explanation mentions the word. Siegel et al., "The Probabilities Also Matter" (ACL 2024).
"""
