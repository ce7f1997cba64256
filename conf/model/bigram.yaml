# Goldwater et al. 2009: a hierarchical Dirichlet process over word pairs.
emission: phones
lm: dirichlet
