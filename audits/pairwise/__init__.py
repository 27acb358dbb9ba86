"""Does a judge's verdict depend on which answer it reads first?

Judge every pair in both orders and map the verdicts back to the answers; disagreement is a tie.
Zheng et al., "Judging LLM-as-a-Judge" (2023); Shi et al., "Judging the Judges" (2024).
"""
