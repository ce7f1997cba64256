"""The measured vowels of a corpus, as tensors."""

import copy
from dataclasses import dataclass
from functools import cached_property

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from jointseg.kernels.keys import KeyTable, pair_key
from jointseg.kernels.ragged import (
    expand_ranges,
    indices_of,
    offsets_from,
    segment_count,
    segment_log_softmax,
    segment_of,
    segment_sum,
    summable,
    take,
    true_indices,
)
from jointseg.model.categories.identities import Identities
from jointseg.model.emission import Emission
from jointseg.model.lattice import PhoneLattice
from jointseg.model.segmentation import Segmentation

_FARTHEST = 1e3  # in standard units: beyond it, covariances lose their precision


def sums_by(
    group: Int[Tensor, "*chains vowels"], groups: int, rows: Float[Tensor, "chains vowels columns"]
) -> Float[Tensor, "chains groups columns"]:
    """`segment_sum` within each chain."""
    terms = summable(rows)
    sums = terms.new_zeros(len(rows), groups, rows.shape[-1])
    return sums.scatter_add_(1, group[..., None].expand_as(rows), terms).to(rows.dtype)


@dataclass(frozen=True, eq=False)
class Totals:
    """Of some set of vowels: its size, its weight, and the weighted sums of its statistics."""

    columns: Float[Tensor, "*batch 2+statistics"]

    @property
    def count(self) -> Float[Tensor, "*batch 1"]:
        return self.columns[..., 1:2]

    @property
    def sums(self) -> Float[Tensor, "*batch statistics"]:
        return self.columns[..., 2:]


class Ties:
    """Vowels in one slot have one category. No slot is in two chains, and none is empty."""

    def __init__(self, slot: Int[Tensor, "chains vowels"]) -> None:
        self.slot = slot
        self.size: Int[Tensor, "slots"] = segment_count(slot.view(-1), int(slot.max()) + 1)

    def total(
        self, values: Float[Tensor, "chains vowels columns"]
    ) -> Float[Tensor, "slots columns"]:
        return segment_sum(values.flatten(0, 1), self.slot.view(-1), len(self.size))


class Vowels:
    identities: Identities | None  # the user's names for the words
    ties: Ties | None

    def __init__(self, emission: Emission) -> None:
        measured, survey = emission.corpus.measurements, emission.survey
        self._survey, self.nodes = survey, emission.nodes
        assert measured is not None
        self.names, values = measured.names, torch.tensor(measured.values, device=emission.device)
        self.values: Float[Tensor, "vowels features"] = values
        self.is_measured: Bool[Tensor, "vowels features"] = ~values.isnan()
        self.centre, self.spread = map(values.new_tensor, (survey.centre, survey.spread))
        # About 0 with a spread of about 1, and 0 where there is no value.
        standard = (values - self.centre) / self.spread
        self.standard = standard.nan_to_num(0).clamp(-_FARTHEST, _FARTHEST)
        self.phone: Int[Tensor, "vowels"] = torch.tensor(measured.phone, device=emission.device)
        self.node = self.nodes.copies(take(true_indices(self.nodes.depth), self.phone))
        self.first_category, self._symbol = len(emission.alphabet.transcribed), emission.symbol
        # How many values `speaker` and `neighbour` can take. The last is for any other.
        self.speakers, self.neighbours = len(self._survey.speakers) + 1, self.first_category + 1
        self.contexts = self.first_category + 3
        self.identities, self.ties = None, None
        if survey.identity is not None:
            self.identities = Identities(emission.corpus, survey.identity)
            slot = self.phone.new_tensor(self.identities.slot).repeat(self.nodes.chains)
            slot += take(self.nodes.utterance_chain, take(self.nodes.utterance, self.node)) * len(
                self.identities
            )
            self.ties = Ties(slot.view(self.nodes.chains, -1))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def patterns(self) -> list[tuple[Int[Tensor, "rows"] | slice, Int[Tensor, "measured"]]]:
        """Vowels that have the same features, and which those are."""
        measured = self.is_measured
        if measured.all():
            return [(slice(None), indices_of(self.centre))]
        kinds = measured.unique(dim=0)
        return [(true_indices((measured == it).all(1)), true_indices(it)) for it in kinds]

    @cached_property
    def _talkers(self) -> tuple[Int[Tensor, "talkers"], Int[Tensor, "vowels"]]:
        return self.nodes.group_key("speaker", self.node[: len(self)]).unique(return_inverse=True)

    @property
    def talker(self) -> Int[Tensor, "vowels"]:
        """Numbers this corpus's own speakers, and so tells new ones apart."""
        return self._talkers[1]

    @cached_property
    def speaker(self) -> Int[Tensor, "vowels"]:
        return take(self.talker_speaker, self.talker)

    @cached_property
    def talker_speaker(self) -> Int[Tensor, "talkers"]:
        key = self._talkers[0]
        known = key.new_tensor(self._survey.speakers)
        place = torch.searchsorted(known, key).clamp_max(len(known) - 1)
        return place.where(take(known, place) == key, len(known))

    def neighbour(self, step: int) -> Int[Tensor, "vowels"]:
        """The transcribed symbol just before (-1) or after (1) each vowel."""
        return self.context(step).clamp_max(self.first_category)

    def context(self, step: int) -> Int[Tensor, "vowels"]:
        """As `neighbour`, but an unseen phone, a vowel and an edge each have their own value."""
        unseen = self.first_category
        symbol = self._symbol.clamp_max(unseen).index_fill_(0, self.node, unseen + 1)
        symbol.masked_fill_(self.nodes.depth == 0, unseen + 2)
        return take(symbol.roll(-step), self.node[: len(self)])

    @cached_property
    def frames(self) -> tuple[Int[Tensor, "2 frames"], Int[Tensor, "vowels"]]:
        """The pairs of contexts that vowels stand between, and each vowel's pair."""
        pairs, frame = (self.context(-1) * self.contexts + self.context(1)).unique(
            return_inverse=True
        )
        return torch.stack([pairs // self.contexts, pairs % self.contexts]), frame

    def category(self, segmentation: Segmentation) -> Int[Tensor, "chains vowels"]:
        symbol = take(segmentation.symbol, self.node)
        return (symbol - self.first_category).view(self.nodes.chains, -1)

    def tied(self, ties: Ties) -> "Vowels":
        (other := copy.copy(self)).ties = ties
        return other

    def in_words(self, segmentation: Segmentation) -> Ties:
        """With a slot for each place in a word. Where every phone stands alone, there is no word,
        and each vowel has a slot of its own."""
        if self.ties is not None:
            return self.ties
        tokens, slot = segmentation.tokens, indices_of(self.node)
        if len(tokens) < len(tokens.phone_node):
            token = torch.searchsorted(tokens.end_node, self.node)
            place = take(tokens.end_node, token) - self.node
            slot = KeyTable(pair_key(take(tokens.types.index, token), place)).index
        return Ties(slot.view(self.nodes.chains, -1))

    def symbols(self, category: Int[Tensor, "*chains vowels"]) -> Int[Tensor, "nodes"]:
        return self._symbol.scatter(0, self.node, category.reshape(-1) + self.first_category)

    def lattice(
        self,
        allowed: Bool[Tensor, "chains vowels columns"],
        category: Int[Tensor, "columns"],
        log_weight: Float[Tensor, "chains vowels columns"],
        log_habit: Float[Tensor, "chains vowels columns"] | None = None,
    ) -> PhoneLattice:
        """One arc for each consonant, and one for each allowed category of each vowel.

        `log_habit` only changes which arcs new words are tried along.
        """
        vowel, column = allowed.flatten(0, 1).nonzero().unbind(1)
        choices = segment_count(vowel, len(self.node))
        degree = (self.nodes.depth > 0).long().scatter_(0, self.node, choices)
        first_arc = offsets_from(degree)
        target = segment_of(first_arc)
        _, arc = expand_ranges(take(first_arc, self.node), choices)
        symbol = take(self._symbol, target)
        symbol.scatter_(0, arc, take(category, column) + self.first_category)
        chosen = appeal = take(log_weight.reshape(-1), cell := vowel * len(category) + column)
        if log_habit is not None:
            appeal = chosen + take(log_habit.reshape(-1), cell)
        weight, share = (chosen.new_zeros(len(target)) for _ in range(2))
        share.scatter_(0, arc, segment_log_softmax(appeal, vowel, len(self.node)))
        return PhoneLattice(first_arc, target - 1, symbol, weight.scatter_(0, arc, chosen), share)
