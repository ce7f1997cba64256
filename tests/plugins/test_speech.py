"""The `speech` emission, on simulated talk whose speakers and consonants move the vowels."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import jointseg

VOWELS = {"i": (300, 2300), "e": (480, 1900), "a": (760, 1350), "o": (500, 950), "u": (320, 850)}
VOICES = {"ann": 1.2, "bob": 0.85, "cat": 1.1, "dan": 0.9, "kid": 1.4}
ADULTS = ("ann", "bob", "cat", "dan")
F2_AFTER = {"b": 0.88, "d": 1.12, "g": 1.06, "m": 0.92, "s": 1.0, "k": 1.0}


def talk(speakers, utterances, seed=0, mistracked=0.0):
    """Sixty words of two syllables, in which each consonant scales the next vowel's F2."""
    random = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in F2_AFTER for vowel in VOWELS]
    words = sorted({"".join(pair) for pair in random.choice(syllables, (60, 2))})
    random, rows = np.random.default_rng(seed), []
    for utterance in range(utterances):
        speaker = speakers[utterance % len(speakers)]
        for index, word in enumerate(random.choice(words, random.integers(1, 4))):
            for consonant, vowel in (word[:2], word[2:]):
                noise = random.normal(0, 0.6 if random.random() < mistracked else 0.04, 2)
                formants = np.exp(noise) * VOWELS[vowel] * (1, F2_AFTER[consonant])
                place = utterance, speaker, index, word
                heard = formants * VOICES[speaker]
                rows += [(*place, consonant, np.nan, np.nan), (*place, vowel, *heard)]
    columns = ["utterance", "speaker", "word_index", "word", "phone", "f1", "f2"]
    return pd.DataFrame(rows, columns=columns)


def fitted(table, sweeps=16, **settings):
    corpus = jointseg.Corpus.from_table(table)
    sampler = {"sweeps": sweeps}
    return jointseg.fit(corpus, sampler=sampler, progress=False, device="cpu", **settings)


@cache
def adults():
    return fitted(talk(ADULTS, 400), sweeps=40)


def relative(factors):
    return np.log(factors) - np.log(factors).mean()


def test_speakers_and_contexts_add_no_categories():
    result = adults()
    assert result.settings.emission.name == "speech"
    assert result.metrics["vowel_categories"] == len(VOWELS)
    assert result.metrics["vowel_fscore"] > 0.99


def test_the_effects_are_recovered(tmp_path):
    adults().save(tmp_path)
    speakers = pd.read_csv(tmp_path / "speakers.csv", index_col="speaker")
    for column in ("f1_factor", "f2_factor"):
        true = relative([VOICES[name] for name in speakers.index])
        assert relative(speakers[column].to_numpy()) == pytest.approx(true, abs=0.02)
    before = pd.read_csv(tmp_path / "contexts.csv").query("side == 'before'")
    true = relative([F2_AFTER[name.strip("/")] for name in before.neighbour])
    assert relative(before.f2_factor.to_numpy()) == pytest.approx(true, abs=0.02)
    assert before.f1_factor.to_numpy() == pytest.approx(1, abs=0.02)


def test_a_new_speaker_is_heard_in_the_old_categories():
    """The child's formants are far above any adult's."""
    both = pd.concat(
        [talk(("ann",), 40, seed=1), talk(("kid",), 80, seed=2).query("utterance >= 40")]
    )
    vowels = adults().segment(jointseg.Corpus.from_table(both)).vowels
    known = adults().vowels.groupby("label").category.agg(lambda each: each.mode()[0])
    is_right = vowels.category.to_numpy(str) == known[vowels.label].to_numpy(str)
    assert (pd.Series(is_right).groupby(vowels.speaker.to_numpy(str)).mean() > 0.97).all()


def test_one_unnamed_speaker_with_mistracking():
    table = talk(("ann",), 300, mistracked=0.05).drop(columns="speaker")
    result = fitted(table, boundaries="gold")
    size = result.categories["size"]
    assert size[len(VOWELS) :].sum() < 0.01 * size.sum()  # a few wild ones may keep a category
    assert result.metrics["vowel_fscore"] > 0.95


def test_named_words_share_their_vowels_and_say_how_surely(tmp_path):
    table = talk(ADULTS, 300)
    unmeasured = table.word == table.word.iloc[0]
    table.loc[unmeasured, ["f1", "f2"]] = np.nan
    result = fitted(table, boundaries="gold", known={"identity": "word"})
    assert result.metrics["vowel_fscore"] > 0.99
    result.save(tmp_path)
    slots = pd.read_csv(tmp_path / "word_vowels.csv")
    assert len(slots) == 2 * table.word.nunique()
    assert slots.filter(like="p_V").sum(axis=1).to_numpy() == pytest.approx(1, abs=0.01)
    heard, unheard = slots[slots.measured > 0], slots[slots.measured == 0]
    true = [word[2 * place - 1] for word, place in zip(heard.word, heard.vowel, strict=True)]
    assert len({*zip(true, heard.category, strict=True)}) == len(VOWELS)
    assert heard.probability.min() > 0.9
    assert len(unheard) == 2
    assert unheard.probability.max() < 0.6


@pytest.mark.parametrize("emission", ["speech", "gaussian"])
def test_twenty_features_keep_five_categories_apart(emission):
    random, names = np.random.default_rng(0), [f"m{number}" for number in range(20)]
    label = random.integers(5, size=1500)
    values = 10 + random.normal(0, 1.4, (5, 20))[label] + random.normal(size=(1500, 20))
    vowels = pd.DataFrame(values, columns=names).assign(phone=np.array([*VOWELS])[label])
    consonants = pd.DataFrame({"phone": random.choice([*"bdg"], 1500)})
    table = pd.concat([consonants, vowels]).sort_index(kind="stable")
    corpus = jointseg.Corpus.from_table(table.assign(utterance=table.index // 3), features=names)
    settings = {"emission": emission, "sampler": {"sweeps": 12}, "device": "cpu"}
    metrics = jointseg.fit(corpus, "joint", progress=False, **settings).metrics
    assert metrics["vowel_categories"] == 5
    assert metrics["vowel_fscore"] > 0.99
