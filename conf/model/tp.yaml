# Baseline: boundaries at dips in transitional probability. The plugins go unused.
emission: phones
lm: dirichlet
