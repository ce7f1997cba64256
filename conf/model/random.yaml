# Baseline: boundaries at random. It runs no sampler, so the plugins go unused.
emission: phones
lm: dirichlet
