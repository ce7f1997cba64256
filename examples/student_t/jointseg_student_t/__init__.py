"""The plugin's description and options. Free of torch, so that settings are checked at once."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt

from jointseg.plugin import Plugin
from jointseg_plugins.catalog import GaussianOptions


@dataclass(frozen=True)
class StudentTOptions(GaussianOptions):
    degrees: Annotated[float, Gt(0)] = 4.0  # of freedom: the fewer, the heavier the tails


STUDENT_T = Plugin(
    StudentTOptions,
    "jointseg_student_t.emission:StudentT",
    "Vowel measurements from heavy-tailed categories",
    reads="measurements",
)
