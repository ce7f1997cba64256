"""From the labels in a file to its phones."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable

import regex

from jointseg.corpus.data import Reading
from jointseg.corpus.options import CorpusOptions, Names, listed
from jointseg.corpus.phones import non_phones
from jointseg.corpus.phones.alphabets import (
    ARPABET,
    BRENT,
    CHARACTERS,
    IPA,
    SAMPA,
    UNKNOWN,
    Alphabet,
    Counts,
    recognise,
    share,
)
from jointseg.corpus.phones.sounds import IPA_STRESS, TIE_BARS, sound
from jointseg.corpus.tidying import clean

_WORD_POSITION = re.compile(r"(?<=.)_[BIES]$")
_SYLLABLE = re.compile(r"[^aeiou]+[aeiou]")
_ENDS_IN_DIGIT = re.compile(r"[A-Za-z]\d$")
_ESPEAK_RETROFLEX = re.compile(rf"[{IPA_STRESS}]?(?:t[{TIE_BARS}]?s|[sir])\.")
_ESPEAK_ROUNDED = re.compile(rf'[{IPA_STRESS}]?u"')
_HAS_LETTER = regex.compile(r"[\p{Ll}\p{Lu}\p{Lt}\p{Lo}①-⑳㉑-㉟㊱-㊿]")  # or a learned category
_SAMPA_CONSONANT = re.compile(r".\\$|._[<>]$")  # such as the click |\ and the ejective p_>
_LIKE_A_TAG = re.compile(r"[A-Za-z_]\d{4}|[A-Za-z]{3}\d{3}|^(?:utt|spk)|^\*?[A-Z]{3}:|^;|[|\[\]<>]")
_LIKE_A_WORD = re.compile(r"[A-Za-z]{5}|[A-Z]{3}|\\\w")  # or like Praat's \sw
_RUN_TOGETHER = regex.compile(r".[\p{M}ː:]*")
_LENGTH_AND_TONE = re.compile(r"(?<=.)[ːˑ˥-˩0-9]+$")
_DOUBTS_SHOWN = 8


def ignored_labels(options: CorpusOptions) -> list[str]:
    return [clean(label) for label in listed(options.ignore or ())]


class Inventory:
    """What each label of a corpus is: `phone[label]` is its phone's name, or None.

    `counts` has the tokens of each label. `closing` has the punctuation that the reader saw to
    close words or lines. An empty label stays as it is.
    """

    def __init__(self, counts: Counts, options: CorpusOptions, closing: Collection[str] = ""):
        self._counts = counts
        self._ignored = ignored_labels(options)
        self._are_syllables = share(counts, _SYLLABLE.match) > 0.5
        self.left_out = Counter(dict.fromkeys(self._ignored, 0))
        self._names = {label: label for label in counts if label}

        self._drop(self._is_certainly_no_phone)
        # Kaldi's tags would give word boundaries away. In SAMPA, t_S is an affricate.
        if share(self._tally(), _WORD_POSITION.search) > 0.5:
            self._rename(lambda name: _WORD_POSITION.sub("", name))
        plain = _tally((name.rstrip(".,;!") or name, n) for name, n in self._tally().items())
        suspects = {
            *filter(non_phones.is_short_noise, plain),
            *filter(non_phones.is_enclosed, plain),
        }
        self.alphabet = recognise({name: n for name, n in plain.items() if name not in suspects})
        # People invent alphabets, but aligners and recognisers enclose only what is no phone.
        if self.alphabet is not UNKNOWN or options.name in ("textgrid", "lattice"):
            self._drop(non_phones.is_enclosed)
        if self.alphabet is ARPABET:
            self._drop(non_phones.is_short_noise)
        if self.alphabet is not CHARACTERS:
            self._remove_punctuation("".join(closing))
            if not options.stress:
                self._rename(_unstressing(self._tally(), self.alphabet))
            self._drop(self._ignored.__contains__)
            self._merge_spellings()
        self.phone = {label: self._names.get(label) for label in counts} | {"": ""}

    def reading(self, place_of: Callable[[str], str], utterances_left_out: int = 0) -> Reading:
        """What was left out. Warns of doubtful phones, each at the place of its first label."""
        counts = self._tally()
        doubtful = [] if all(map(BRENT.has, counts)) else list(filter(self._is_doubtful, counts))
        if doubtful:
            label_of = {name: label for label, name in reversed(self._names.items())}
            shown = sorted(doubtful, key=counts.__getitem__, reverse=True)[:_DOUBTS_SHOWN]
            named = [
                f"'{name}' ({place_of(label_of[name])}; {counts[name]:,} in all)" for name in shown
            ]
            if more := len(doubtful) - len(shown):
                named.append(f"{more:,} more")
            warnings.warn(
                f"These are read as phones, but may be something else: {', '.join(named)}. "
                "To leave any out, list them in corpus.ignore.",
                stacklevel=2,
            )
        return Reading(self.alphabet.name, dict(self.left_out), utterances_left_out)

    def _tally(self) -> Counter[str]:
        return _tally((name, self._counts[label]) for label, name in self._names.items())

    def _drop(self, test: Callable[[str], object]) -> None:
        for label in [label for label, name in self._names.items() if test(name)]:
            self.left_out[self._names.pop(label)] += self._counts[label]

    def _rename(self, new_name: Callable[[str], str]) -> None:
        self._drop(lambda name: not new_name(name))
        self._names = {label: new_name(name) for label, name in self._names.items()}

    def _is_certainly_no_phone(self, label: str) -> bool:
        if label in self._ignored:
            return True
        return bool(non_phones.is_pause_or_noise(label)) and not (
            self._are_syllables and label in ("pau", "pad")
        )

    def _remove_punctuation(self, closing: str) -> None:
        own = "".join(label for label in self._ignored if len(label) == 1 and not label.isalnum())
        alone = non_phones.punctuation(self.alphabet) + closing + own
        self._drop(lambda name: not name.strip(alone))
        # eSpeak and SAMPA spell phones with most other signs, as in t-, s^, u" and ?a.
        glued = "".join(c for c in alone if c in non_phones.SENTENCE_PUNCTUATION or not c.isascii())
        glued += own + closing + '"()/' * (self.alphabet is IPA)
        opening = glued.replace("?", "").replace("!", "")
        counts = self._tally()
        dotted = {name: n for name, n in counts.items() if name.endswith(".")}
        has_retroflexes = "." not in closing and share(dotted, _ESPEAK_RETROFLEX.fullmatch) > 0.5

        def bare(name: str) -> str:
            if _ESPEAK_ROUNDED.fullmatch(name):
                return name
            if has_retroflexes and _ESPEAK_RETROFLEX.fullmatch(name):
                return name
            return name.rstrip(glued).lstrip(opening + own)

        for name, n in counts.items():
            if (phone := bare(name)) and phone != name:
                self.left_out[name.replace(phone, "", 1)] += n
        self._rename(bare)

    def _merge_spellings(self) -> None:
        """A sound keeps its commonest spelling, so a file with only one keeps that."""
        counts, any_case = self._tally(), self.alphabet is ARPABET
        rarest_first = sorted(counts, key=lambda name: (counts[name], name))
        spelling = {sound(name, any_case): name for name in rarest_first}
        self._rename(lambda name: spelling[sound(name, any_case)])

    def _is_doubtful(self, name: str) -> bool:
        if self.alphabet in (ARPABET, BRENT):
            return not self.alphabet.has(name)
        if self.alphabet is CHARACTERS:
            return False
        if _SAMPA_CONSONANT.search(name):
            return False
        if _LIKE_A_TAG.search(name):
            return True
        if not self._are_syllables and (
            non_phones.is_short_noise(name) or (self.alphabet is IPA and _LIKE_A_WORD.search(name))
        ):
            return True
        if _HAS_LETTER.search(name) or name in ("ʼ", "ʻ"):
            return False
        if self.alphabet is IPA:
            return True
        signs = "?@{}&" if self.alphabet is SAMPA else "@{}&'’"
        return not any(c.isdecimal() or c in signs for c in name)


def given_vowels(counts: Counts, vowels: Names) -> frozenset[str]:
    """The symbols that `corpus.vowels` names, in any spelling and with any stress or tone."""
    given = [clean(vowel) for vowel in listed(vowels)]
    if len(given) == 1 and given[0] not in counts:  # run together, as in aeiou
        given = _RUN_TOGETHER.findall(given[0])
    alphabet = recognise(counts)
    unstressed = _unstressing({**dict.fromkeys(given, 1), **counts}, alphabet)
    wanted = {sound(unstressed(vowel), alphabet is ARPABET) for vowel in given}

    def is_named(symbol: str) -> bool:
        key = sound(unstressed(symbol), alphabet is ARPABET)
        return key in wanted or _LENGTH_AND_TONE.sub("", key) in wanted

    return frozenset(filter(is_named, counts))


def _unstressing(counts: Counts, alphabet: Alphabet) -> Callable[[str], str]:
    """A function that takes the stress from any of these symbols."""

    def has_stress_digit(symbol: str) -> bool:
        return symbol.endswith(tuple("012")) and bool(ARPABET.has(symbol))

    # Elsewhere a digit is a tone or part of a name, as in Pinyin's ao1 beside a3.
    numbered = {symbol: n for symbol, n in counts.items() if _ENDS_IN_DIGIT.search(symbol)}
    digits_are_stress = share(numbered, has_stress_digit) >= 0.9
    marks = str.maketrans("", "", IPA_STRESS)

    def unstressed(symbol: str) -> str:
        if digits_are_stress and has_stress_digit(symbol):
            return symbol[:-1]
        return (symbol.lstrip('"%') if alphabet is SAMPA else symbol).translate(marks)

    return unstressed


def _tally(pairs: Iterable[tuple[str, int]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, n in pairs:
        counts[name] += n
    return counts
