"""The unigram and hierarchical bigram Dirichlet processes of Goldwater et al. 2009."""

from jointseg.model.interfaces import Stage
from jointseg.model.restaurant import Prior
from jointseg_plugins.language_models.word_ngram import WordNgram


class Dirichlet(WordNgram):
    def priors(self, stage: Stage) -> list[Prior]:
        alphas = [self.options.alpha, self.options.bigram_alpha][: self.options.order]
        return [Prior(alpha, discount=0.0, learned=False) for alpha in alphas]
