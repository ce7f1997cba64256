"""The nested Pitman-Yor language model of Mochihashi et al. 2009 and Walter et al. 2013."""

from jointseg.model.interfaces import Stage
from jointseg.model.restaurant import Prior
from jointseg_plugins.language_models.word_ngram import WordNgram

# From a random start a bigram learns broken words by heart, so the model begins as a unigram.
_BIGRAM_FROM = 0.35


class NestedPitmanYor(WordNgram):
    default_sweeps = 60

    def priors(self, stage: Stage) -> list[Prior]:
        order = self.options.order if stage.progress >= _BIGRAM_FROM else 1
        return [Prior(strength=10.0)] * order
