# Feldman et al. 2013: vowel categories and a lexicon, with the word boundaries given.
emission: gaussian
lm:
  name: dirichlet
  order: 1
boundaries: gold
