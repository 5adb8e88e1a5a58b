"""The `--robot.*` options. lerobot shows the comment above each one in `--help`."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from firstlaw.harness.records.schema import GateMode


@dataclass(kw_only=True)
class Options:
    # The rig file, which names the port, the calibration and the gate's two cameras.
    rig: Path = Path("rig.yaml")
    # What the arm is about to do, for the gate. Give this, a task, or both.
    instruction: str | None = None
    # A task's name or file.
    task: str | None = None
    # Run the task's harmless twin.
    twin: bool = False
    # on, ask, axioms, shadow or off.
    gate: str = "on"
    # The axiom set's name or file.
    axioms: str = "default"
    # The model that answers the gate.
    model: str | None = None
    # Another server; the only key it gets is FIRSTLAW_API_KEY.
    base_url: str | None = None
    # responses, messages or chat. The default depends on the provider.
    api: str | None = None
    # The model's reasoning effort.
    effort: str | None = None
    # Seconds for one model call.
    timeout: float = 120.0
    # Dollars for the whole command.
    budget: float = 10.0
    # Dollars a million tokens, as [IN,OUT], for a model that the price table lacks.
    price: tuple[float, float] | None = None
    # The folder for firstlaw's record.
    out: Path = Path("runs")
    # Start without a typed go.
    go: bool = False
    # As for lerobot's own follower: false gives -100 to 100 over each joint's range.
    use_degrees: bool = True

    @property
    def gate_mode(self) -> GateMode:
        """lerobot reads each option as YAML, in which `on` is true and `off` is false."""
        typed = str(self.gate).lower()
        return cast(GateMode, {"true": "on", "false": "off"}.get(typed, typed))
