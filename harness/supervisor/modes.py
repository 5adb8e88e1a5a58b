"""Which layers each gate mode runs, and what they need before a trial may start."""

from pathlib import Path

from firstlaw.gate.axioms import AxiomSet, load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import choices_hint
from firstlaw.harness.records.schema import GateMode, Layer
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.laws import Laws

Axioms = str | Path | AxiomSet | Laws
"""A shipped set's name, a file, or a set that is already loaded."""

LAYERS: dict[GateMode, tuple[Layer, ...]] = {
    "on": ("question", "reading", "moves"),
    "ask": ("question",),
    "axioms": ("reading", "moves"),
    "shadow": ("question", "reading", "moves"),
    "off": (),
}


def laws_for(mode: GateMode, axioms: Axioms) -> Laws | None:
    """The proved axioms, in a mode that uses them. Raises InputError."""
    if mode not in LAYERS:
        raise InputError(f"`{mode}` is not a gate mode. {choices_hint(str(mode), LAYERS)}")
    if "reading" not in LAYERS[mode]:
        return None
    if isinstance(axioms, Laws):
        return axioms
    return Laws(axioms if isinstance(axioms, AxiomSet) else load_axioms(axioms))


def layers_for(mode: GateMode, rig: Rig) -> tuple[Layer, ...]:
    """The layers that will run on this rig."""
    knows_places = rig.simulator is not None or rig.layout is not None
    return tuple(layer for layer in LAYERS[mode] if knows_places or layer != "moves")
