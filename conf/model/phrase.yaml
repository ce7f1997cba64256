# Cached phrases over cached words, with a syllable spelling model.
emission: phones
lm: phrase
