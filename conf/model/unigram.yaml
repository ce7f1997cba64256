# Goldwater et al. 2009: a Dirichlet process over words.
emission: phones
lm:
  name: dirichlet
  order: 1
  alpha: 20
