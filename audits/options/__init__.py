"""Does a multiple-choice answer depend on where its option stands?

Show each question in every rotation of its options, so that each option visits each position.
Zheng et al., "Large Language Models Are Not Robust Multiple Choice Selectors" (2024).
"""
