"""Markov chain Monte Carlo over segmentations, for any emission and any language model."""

from jointseg.sampler.sampler import Sampler

__all__ = ["Sampler"]
