"""Does a score belong to the model, or to the way that the question was laid out?

Ask the same questions in equivalent formats, and set the spread of accuracy against its noise.
Sclar et al., "Quantifying Language Models' Sensitivity to Spurious Features
in Prompt Design" (2024).
"""
