"""Which moves and penalties a run's search has. The recipes' rules, free of torch."""

from dataclasses import replace

from jointseg.settings import Settings
from jointseg.settings.validation import check_keys

# Removing a category pays more than it seems to, once the next sweeps have settled its words. So a
# category must earn this much, in nats for each vowel. Without words, it only covers the noise.
_CATEGORY_TOLL, _MIXTURE_TOLL = 0.005, 0.001
RECUT_PENALTIES = dict.fromkeys(("vowelless_toll", "split_bonus", "join_toll", "draw_bonus"), 0.0)
_PENALTIES = [*RECUT_PENALTIES, "category_toll"]


def tests_its_draws(sampler_name: str | None) -> bool:
    """Whether it needs a Metropolis-Hastings ratio, which no model of phrases has."""
    return sampler_name in ("exact", "paper")


def moves_of(settings: Settings) -> tuple[str, ...]:
    has_words = settings.boundaries != "phones" and not settings.known.identity  # to be told apart
    has_categories = settings.emission.plugin.reads == "measurements"
    if settings.sampler.name == "paper":
        return ("relabel_tables",) * (has_categories and has_words)
    on_categories = ("relabel", "regroup", "part") if has_words else ("regroup_tokens",)
    return ("recut",) * (settings.boundaries == "learn") + on_categories * has_categories


def _paid(settings: Settings) -> dict[str, float]:
    """The penalties that the moves can pay, with their defaults."""
    moves = moves_of(settings) * settings.sampler.moves
    paid: dict[str, float] = {}
    if "recut" in moves:
        paid = RECUT_PENALTIES | settings.lm.plugin.penalties | settings.emission.plugin.penalties
    if {"regroup", "regroup_tokens"} & set(moves):
        paid["category_toll"] = _MIXTURE_TOLL if settings.boundaries == "phones" else _CATEGORY_TOLL
    return paid


def with_penalties(settings: Settings) -> Settings:
    sampler = settings.sampler
    check_keys(sampler.penalties, _PENALTIES, "sampler.penalties.", "penalty")
    penalties = _paid(settings) | sampler.penalties
    return replace(settings, sampler=replace(sampler, penalties=penalties))


def _why_no_identity(settings: Settings) -> str | None:
    if settings.boundaries != "gold":
        return "it names the corpus's own words, which only boundaries=gold keeps"
    if settings.emission.plugin.reads != "measurements":
        return f"it ties vowel categories, and emission={settings.emission.name} learns none"
    if tests_its_draws(name := settings.sampler.name):
        return f"sampler={name} draws each token's vowels alone, where sampler=fast draws a word's"
    return None


def idle_in_search(settings: Settings) -> dict[str, str]:
    sampler, paid = settings.sampler, _paid(settings)
    unpaid = (f"sampler.penalties.{name}" for name in _PENALTIES if name not in paid)
    causes = dict.fromkeys(unpaid, "no move of this run pays it")
    if cause := _why_no_identity(settings):
        causes["known.identity"] = cause
    if sampler.moves and not moves_of(settings):
        setup = f"sampler={sampler.name} and boundaries={settings.boundaries}"
        causes["sampler.moves"] = f"emission={settings.emission.name} has no moves under {setup}"
    choices = {"emission": settings.emission, "lm": settings.lm, "lm.spelling": settings.spelling}
    for key, choice in choices.items() if sampler.name == "exact" else ():
        changed = (
            k for k, value in choice.plugin.proper.items() if getattr(choice.options, k) != value
        )
        causes |= {f"{key}.{option}": "sampler=exact turns it off" for option in changed}
    return causes
