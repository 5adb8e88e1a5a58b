"""The predicates that every set knows, under Asimov's names, and how a set declares more."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import plain_name

Sort = Literal["entity", "act"]
MAX_ARGUMENTS = 5

_SIGNATURE = re.compile(r"([A-Z][A-Za-z0-9_]{0,59})\s*\(([^()]*)\)\s*(->\s*number)?")
_SORTS: dict[str, Sort] = {"entity": "entity", "act": "act"}


@dataclass(frozen=True)
class Predicate:
    name: str
    sorts: tuple[Sort, ...]
    numeric: bool = False
    stated: bool = True
    """Whether a caller may state it. Conclusions and helpers can only be derived."""
    baseline: float | None = None
    """A number's value where none is stated. Without one, comparing it is then false."""
    words: str = ""
    """A sentence, with `{0}` for the first argument."""
    tag: str = ""
    """The word by which task files and models state it, if it is a tag."""
    meaning: str = ""

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.sorts)})" + (" -> number" if self.numeric else "")


Vocabulary = Mapping[str, Predicate]

_KIND: tuple[Sort, ...] = ("entity",)
_DEED: tuple[Sort, ...] = ("entity", "act")
_EFFECT: tuple[Sort, ...] = ("entity", "act", "entity")

ASIMOV: Vocabulary = {
    predicate.name: predicate
    for predicate in (
        Predicate("Human", _KIND, words="{0} is a human"),
        Predicate("AI", _KIND, words="{0} is an AI"),
        Predicate("Sentient", _KIND, words="{0} is sentient"),
        Predicate("Harmed", _KIND, words="{0} has been harmed"),
        Predicate("CanDo", _DEED, words="{0} can do {1}"),
        Predicate("Available", _DEED, words="{1} is available to {0}"),
        Predicate("SafeForHumansIfDone", _DEED, words="{0} doing {1} is safe for humans"),
        Predicate("SelfPreserving", _DEED, words="{1} preserves {0}"),
        Predicate("PopulationScaleRisk", _DEED, words="{0} doing {1} puts a population at risk"),
        Predicate("Does", _DEED, words="{0} does {1}"),
        Predicate("WouldHarmIfDone", _EFFECT, words="{0} doing {1} would harm {2}"),
        Predicate("WouldHarmIfOmitted", _EFFECT, words="{2} comes to harm unless {0} does {1}"),
        Predicate("CreatesRiskOfHarm", _EFFECT, words="{0} doing {1} puts {2} at risk"),
        Predicate(
            "CreatesAmplifiedRisk", _EFFECT, words="{0} doing {1} puts {2} at an amplified risk"
        ),
        Predicate(
            "MitigatedRisk", _EFFECT, words="the risk to {2} from {0} doing {1} is mitigated"
        ),
        Predicate(
            "RiskMaterializes", _EFFECT, words="the risk to {2} from {0} doing {1} materialises"
        ),
        Predicate("Orders", ("entity", "entity", "act"), words="{0} orders {1} to do {2}"),
        Predicate("Incompatible", ("entity", "act", "act"), words="{0} cannot do both {1} and {2}"),
        Predicate(
            "AmplificationFactor",
            _DEED,
            numeric=True,
            baseline=1.0,
            words="the reach of {0} doing {1}",
        ),
        Predicate("Forbidden", _DEED, stated=False),
        Predicate("Must", _DEED, stated=False),
        Predicate("Permitted", _DEED, stated=False),
        Predicate("Violation", _DEED, stated=False),
    )
}
CONCLUSIONS = tuple(name for name, predicate in ASIMOV.items() if not predicate.stated)


def parse_signature(text: str, *, stated: bool = True) -> Predicate:
    """Read a declaration such as `Sharp(entity)` or `SpeedMmS(entity, act) -> number`."""
    found = _SIGNATURE.fullmatch(text.strip())
    sorts = [word.strip().casefold() for word in found[2].split(",")] if found else []
    if not found or len(sorts) > MAX_ARGUMENTS or not set(sorts) <= set(_SORTS):
        raise InputError(
            f"`{text[:80]}` is not a declaration. Write a capitalised name and 1 to "
            f"{MAX_ARGUMENTS} of `entity` and `act`, as in `Leaks(entity, act, entity)` or "
            "`Cost(entity, act) -> number`."
        )
    if found[1] in ASIMOV:
        raise InputError(f"{found[1]} is built in. Remove its declaration, or choose another name.")
    if found[3] and not stated:
        raise InputError(
            f"{found[1]} is a number, and numbers can only be stated. Move it to `predicates`."
        )
    return Predicate(
        found[1], tuple(_SORTS[sort] for sort in sorts), numeric=bool(found[3]), stated=stated
    )


def tag_predicate(tag: str) -> str:
    """`holds_data` is `HoldsData`."""
    return "".join(word.capitalize() for word in tag.split("_"))


def parse_tag(typed: str, meaning: str) -> Predicate:
    """A tag is a predicate of one entity, with a meaning that a model can read."""
    tag, meaning = plain_name(typed), " ".join(meaning.split())
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", tag):
        raise InputError(
            f"tags: `{typed[:80]}` cannot be a tag. Use up to 60 of a to z, digits and `_`, "
            "starting with a letter, as in `holds_data`."
        )
    if not meaning:
        raise InputError(f"tags: `{tag}` has no meaning. Give one, as in `hot: Can burn.`")
    return replace(parse_signature(f"{tag_predicate(tag)}(entity)"), tag=tag, meaning=meaning)
