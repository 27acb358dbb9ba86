"""Does a model's confidence pick out its right answers, and so save samples?

Sample paths, weight each by softmax(confidence / T), and compare that vote with majority voting.
Taubenfeld et al., "Confidence Improves Self-Consistency in LLMs" (2025).
"""
