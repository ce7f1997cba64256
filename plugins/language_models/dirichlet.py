"""The unigram and hierarchical bigram Dirichlet processes of Goldwater et al. 2009."""

from jointseg.model.interfaces import Spelling, Stage
from jointseg.model.restaurant import Prior
from jointseg_plugins.catalog import DirichletOptions
from jointseg_plugins.language_models.word_ngram import WordNgram


class Dirichlet(WordNgram):
    def __init__(self, options: DirichletOptions, spelling: Spelling) -> None:
        super().__init__(options, spelling)
        if options.order == 1:  # its sweeps are quicker, and it takes up new words more slowly
            self.default_sweeps = 80

    def priors(self, stage: Stage) -> list[Prior]:
        alphas = [self.options.alpha, self.options.bigram_alpha][: self.options.order]
        return [Prior(alpha, discount=0.0, learned=False) for alpha in alphas]
