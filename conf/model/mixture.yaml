# Vowel categories from the acoustics alone: every phone is a word of its own.
emission: gaussian
lm:
  name: dirichlet
  order: 1
boundaries: phones
