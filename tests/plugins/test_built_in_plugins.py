"""Each built-in plugin passes the suite that other people's plugins use."""

import pytest
import torch

from jointseg.conformance import EmissionConformance, LanguageModelConformance, SpellingConformance

pytestmark = pytest.mark.usefixtures("few_restarts")
NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


@pytest.fixture(autouse=True, params=["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def device(request, monkeypatch):
    monkeypatch.setattr(request.cls, "device", request.param)


class TestPhones(EmissionConformance):
    name = "phones"


class TestGaussian(EmissionConformance):
    name = "gaussian"


class TestSpeech(EmissionConformance):
    name = "speech"


class TestLattice(EmissionConformance):
    name = "lattice"


class TestDirichletUnigram(LanguageModelConformance):
    name, options = "dirichlet", {"order": 1, "alpha": 20}


class TestDirichletBigram(LanguageModelConformance):
    name = "dirichlet"


class TestNpy(LanguageModelConformance):
    name = "npy"


class TestPhrase(LanguageModelConformance):
    name = "phrase"


class TestLayered(LanguageModelConformance):
    name = "layered"


class TestUniform(SpellingConformance):
    name = "uniform"


class TestConsonantVowel(SpellingConformance):
    name = "cv"


class TestNgram(SpellingConformance):
    name = "ngram"


class TestSyllable(SpellingConformance):
    name = "syllable"
