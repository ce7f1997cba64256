# @package _global_
# Table 1 of Elsner et al. 2016, under his sampler and under ours.
corpus:
  name: brent
  limit: 8000

conditions:
  bigram: {model: bigram}
  feldman: {model: feldman}
  joint_12: {model: joint, emission: {categories: 12}}
  joint_11: {model: joint, emission: {categories: 11}}

hydra:
  sweeper:
    params:
      ++condition: bigram,feldman,joint_12,joint_11
      ++sampler.name: paper,fast
      ++seed: 1,2,3
