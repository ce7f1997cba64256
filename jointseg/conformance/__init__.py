"""Tests that every plugin should pass. Subclass one in a pytest file, and name the plugin.

class TestMine(EmissionConformance):
    name = "mine"
"""

from jointseg.conformance.emission import EmissionConformance
from jointseg.conformance.language_model import LanguageModelConformance
from jointseg.conformance.spelling import SpellingConformance

__all__ = ["EmissionConformance", "LanguageModelConformance", "SpellingConformance"]
