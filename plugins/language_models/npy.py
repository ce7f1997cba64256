"""The nested Pitman-Yor language model of Mochihashi et al. 2009 and Walter et al. 2013."""

from jaxtyping import Float
from torch import Tensor

from jointseg.kernels.ragged import segment_count
from jointseg.model.edits import Edits
from jointseg.model.interfaces import Stage
from jointseg.model.restaurant import Prior
from jointseg_plugins.language_models.margins import added_vowelless_words, splits
from jointseg_plugins.language_models.word_ngram import WordNgram

# From a random start a bigram learns broken words by heart, so the model begins as a unigram.
_BIGRAM_FROM = 0.35
_SPLIT_BONUS, _VOWELLESS_TOLL = 1.5, 4.0  # in nats: for a word, and for each of its tokens


class NestedPitmanYor(WordNgram):
    default_sweeps = 40
    first_inverse_temperature = 0.4

    def priors(self, stage: Stage) -> list[Prior]:
        order = self.options.order if stage.progress >= _BIGRAM_FROM else 1
        return [Prior(strength=10.0)] * order

    def score_edits(self, edits: Edits) -> Float[Tensor, "candidates"]:
        vowelless = added_vowelless_words(edits, self.spelling.alphabet)
        sites = segment_count(edits.site_rule, len(vowelless))
        margin = _SPLIT_BONUS * splits(edits) - _VOWELLESS_TOLL * sites * vowelless
        return super().score_edits(edits).scatter_add_(0, edits.candidate, margin)
