"""Results in; terminal, markdown, figures and JSON out. Computes no statistic."""
