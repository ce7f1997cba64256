"""Building a run's plugins, and its first segmentation."""

from typing import Any

import torch
from jaxtyping import Int
from torch import Tensor

from jointseg import registry
from jointseg.corpus.data import Corpus
from jointseg.errors import JointsegError
from jointseg.kernels.random import Random
from jointseg.model.interfaces import Emission, LanguageModel
from jointseg.model.lattice import Nodes
from jointseg.model.segmentation import FULL_BOUNDARY, Segmentation
from jointseg.settings import Choice, Settings


def build_model(
    corpus: Corpus, settings: Settings, device: torch.device
) -> tuple[Emission, LanguageModel]:
    chains = settings.sampler.chains
    emission = _build(settings.emission, corpus, chains, device)
    lm = _build(settings.lm, _build(settings.spelling, emission.alphabet, chains))
    _check_combination(corpus, settings, lm)
    return emission, lm


def _build(choice: Choice, *arguments: Any) -> Any:
    return registry.load(choice)(choice.options, *arguments)


def _check_combination(corpus: Corpus, settings: Settings, lm: LanguageModel) -> None:
    name = settings.lm.name
    if settings.sampler.name != "fast" and not lm.is_correctable:
        raise JointsegError(
            f"sampler={settings.sampler.name} cannot serve lm={name}, whose moves have no "
            "Metropolis-Hastings correction. Use sampler=fast."
        )
    if settings.boundaries == "learn":
        return
    if lm.has_phrases or corpus.lattices:
        what = f"lm={name}" if lm.has_phrases else "lattices"
        raise JointsegError(f"model={settings.model} fixes the boundaries, which rules out {what}.")


def initial_segmentation(
    corpus: Corpus,
    settings: Settings,
    nodes: Nodes,
    symbol: Int[Tensor, "nodes"],
    lm: LanguageModel,
    random: Random,
) -> Segmentation:
    mark = (symbol >= 0).to(torch.int8) * FULL_BOUNDARY
    single_phones = Segmentation(nodes, symbol, mark)
    if settings.boundaries == "phones":
        return single_phones
    phones = single_phones.tokens
    if settings.boundaries == "learn":
        marks = lm.initial_marks(phones, random)
    elif corpus.gold_word_end is not None:
        gold = torch.tensor(corpus.gold_word_end, device=symbol.device)
        marks = phones.mark * gold.repeat(nodes.chains)
    else:
        raise JointsegError(
            f"model={settings.model} needs word boundaries, and the corpus has none. "
            "Mark them (in a table, with a word_index column), or use model=joint."
        )
    marks = marks.masked_fill(phones.is_last, FULL_BOUNDARY)
    return Segmentation(nodes, symbol, mark.scatter(0, phones.end_node, marks))
