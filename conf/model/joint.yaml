# Elsner et al. 2016: words and vowel categories together, from formants.
emission: gaussian
lm: dirichlet
