# Mochihashi et al. 2009 and Walter et al. 2013: a nested Pitman-Yor model.
emission: phones
lm: npy
