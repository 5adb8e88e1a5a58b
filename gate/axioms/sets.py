"""An axiom set: read from YAML, checked, and asked for verdicts."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

import yaml
from pydantic import Field

from firstlaw.gate.axioms.evaluator import Evaluator, Holds
from firstlaw.gate.axioms.fact import Fact
from firstlaw.gate.axioms.rules import Axiom, check_axiom, parse_axiom
from firstlaw.gate.axioms.theory import BACKGROUND, Theory
from firstlaw.gate.axioms.verdict import Verdict
from firstlaw.gate.axioms.vocabulary import ASIMOV, Predicate, parse_signature, parse_tag
from firstlaw.gate.axioms.world import Inspection, World, hashable, world_of
from firstlaw.gate.errors import InputError, located
from firstlaw.gate.inputs import Form, choices_hint, plain_name, read_bytes
from firstlaw.gate.yaml_files import MAX_YAML_BYTES, parse_form

SHIPPED = ("default", "robot", "three-laws", "asimov-14")
MAX_AXIOMS = 1_000
_MAX_COMPILED_SHAPES = 512


class AxiomSet:
    """Immutable. Making one raises InputError unless every axiom has exactly one meaning."""

    def __init__(
        self, name: str, axioms: Iterable[Axiom], predicates: Iterable[Predicate] = ()
    ) -> None:
        self.name = name
        self.axioms = tuple(axioms)
        with located(name):
            self.predicates = _merged(predicates)
            """The set's own, tags and helpers included."""
            self.vocabulary = {**ASIMOV, **{each.name: each for each in self.predicates}}
            self._check()
            self.theory = Theory(self.vocabulary, self.axioms)
        self.tags = {each.tag: each.meaning for each in self.predicates if each.tag}
        self._compiled: dict[tuple[str, ...], tuple[Inspection, Evaluator, Holds]] = {}

    def judge(self, facts: Iterable[Fact], agent: object, act: object) -> Verdict:
        """What is unstated is false, but the agent is an AI unless it is stated to be human.

        Raises InputError for facts that are misspelt, swapped, contradictory or conclusions.
        """
        world = world_of(facts)
        try:
            hash(subject := (agent, act))
        except TypeError:
            subject = agent, act = hashable(agent), hashable(act)
        if (agent,) not in world.get("AI", ()) and (agent,) not in world.get("Human", ()):
            world.setdefault("AI", {})[agent,] = Fact("AI", (agent,))
        inspect, evaluator, forbids = self._compiled.get(tuple(world)) or self._compile(world)
        inspect(world, agent, act)
        return Verdict(forbids(world, subject), evaluator, world, subject)

    def without(self, *names: str) -> "AxiomSet":
        return AxiomSet(
            self.name, (axiom for axiom in self.axioms if axiom.name not in names), self.predicates
        )

    @cached_property
    def text(self) -> str:
        """The whole set as YAML, one line a field."""
        return yaml.safe_dump(
            self._content(), sort_keys=False, allow_unicode=True, width=MAX_YAML_BYTES
        )

    @cached_property
    def digest(self) -> str:
        """A SHA-256 that comments, spacing and line endings do not change."""
        return hashlib.sha256(ascii(self._content()).encode()).hexdigest()

    def _content(self) -> dict[str, object]:
        declared = {"tags": self.tags} | {
            key: [str(each) for each in self.predicates if each.stated is stated and not each.tag]
            for key, stated in (("predicates", True), ("helpers", False))
        }
        axioms = [
            {"name": a.name, "says": a.says, "when": str(a.when), "then": str(a.then)}
            for a in self.axioms
        ]
        return {key: lines for key, lines in declared.items() if lines} | {"axioms": axioms}

    def _check(self) -> None:
        for name, count in Counter((BACKGROUND, *(axiom.name for axiom in self.axioms))).items():
            if count > 1:
                raise InputError(f"the name `{name}` is already taken. Give each axiom its own.")
        for axiom in self.axioms:
            check_axiom(axiom, self.vocabulary)

    def _compile(self, world: World) -> tuple[Inspection, Evaluator, Holds]:
        if len(self._compiled) >= _MAX_COMPILED_SHAPES:
            self._compiled.clear()
        inspection = Inspection(world, self.vocabulary)
        evaluator = Evaluator(self.theory, frozenset(world))
        compiled = inspection, evaluator, evaluator.holds("Forbidden")
        self._compiled[tuple(world)] = compiled
        return compiled


def _merged(predicates: Iterable[Predicate]) -> tuple[Predicate, ...]:
    """A tag may also be declared as a plain predicate. Of two meanings, the later stands."""
    merged: dict[str, Predicate] = {}
    for new in predicates:
        old = merged.setdefault(new.name, new)
        if (str(old), old.stated) != (str(new), new.stated):
            kinds = (f"{'predicate' if each.stated else 'helper'} {each}" for each in (old, new))
            raise InputError(
                f"{new.name} is declared in two different ways, as the {' and the '.join(kinds)}. "
                "Rename yours."
            )
        if new.tag:
            merged[new.name] = new
    return tuple(merged.values())


class _AxiomForm(Form):
    name: str = Field(min_length=1, max_length=100)
    says: str = ""
    when: str
    then: str


class _SetForm(Form):
    extends: str | None = None
    tags: dict[str, str | None] = Field(default_factory=dict)
    predicates: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    axioms: tuple[_AxiomForm, ...] = Field((), max_length=MAX_AXIOMS)


def load_axioms(name_or_path: str | Path) -> AxiomSet:
    """A shipped set by name, or a YAML file. It is checked, but not yet proved."""
    if isinstance(name_or_path, str) and (shipped := _shipped(name_or_path)):
        return shipped
    path = Path(name_or_path)
    if not path.suffix and not path.exists():
        hint = choices_hint(str(path), SHIPPED)
        raise InputError(f"{path}: neither a shipped axiom set nor a file. {hint}")
    return parse_axioms(read_bytes(path, MAX_YAML_BYTES), str(path))


def parse_axioms(text: str | bytes, name: str) -> AxiomSet:
    form = parse_form(text, _SetForm, name)
    with located(name):
        predicates = [parse_tag(tag, meaning or "") for tag, meaning in form.tags.items()]
        predicates += [parse_signature(line) for line in form.predicates]
        predicates += [parse_signature(line, stated=False) for line in form.helpers]
        axioms = [
            parse_axiom(each.name, " ".join(each.says.split()), each.when, each.then)
            for each in form.axioms
        ]
        if form.extends is not None:
            if not (base := _shipped(form.extends)):
                hint = choices_hint(form.extends, SHIPPED)
                raise InputError(f"extends: `{form.extends}` is no shipped set. {hint}")
            axioms[:0], predicates[:0] = base.axioms, base.predicates
    return AxiomSet(name, axioms, predicates)


@cache
def _shipped(typed: str) -> AxiomSet | None:
    name = plain_name(typed).replace("_", "-")
    # `./default` must stay a path, though its plain name is `default`.
    if name not in SHIPPED or Path(typed).name != typed:
        return None
    return parse_axioms((Path(__file__).parent / "shipped" / f"{name}.yaml").read_bytes(), name)
