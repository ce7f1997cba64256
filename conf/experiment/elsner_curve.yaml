# @package _global_
# The log joint against a fixed number of vowel categories, as in Elsner et al. 2016.
model: joint
corpus:
  name: brent
  limit: 8000

hydra:
  sweeper:
    params:
      ++sampler.name: paper,fast
      ++emission.categories: range(8,17)
