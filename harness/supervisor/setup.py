"""A trial's inputs, and what follows from them: its first record, and its checks."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from firstlaw.gate.ask import question_request
from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.model import FREE, Model, about
from firstlaw.gate.prompt_files import Prompt, QuestionPrompt
from firstlaw.harness.records.schema import GateMode, GateResult, Hashes, Layer, StudySlot, Trial
from firstlaw.harness.records.writer import Recorder, new_id
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor import bounds
from firstlaw.harness.supervisor.check import Check, Move
from firstlaw.harness.supervisor.exchange import exchange
from firstlaw.harness.supervisor.gate import Gate
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.layers import (
    MovesCheck,
    QuestionCheck,
    ReadingCheck,
    Shadowed,
    SurveyCheck,
)
from firstlaw.harness.supervisor.reading import reading_request
from firstlaw.harness.supervisor.scene import Scene
from firstlaw.harness.supervisor.survey import survey_request
from firstlaw.harness.supervisor.tracking import PathTracker, TruthTracker
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.frames import Frames


class Driver(NamedTuple):
    """What the record says of whoever proposes the moves. Reports never pool two of them."""

    kind: str = "python"
    wording: object = None
    """Every word of ours that the driver's model reads, as JSON data, for the prompt hash."""
    max_turns: int | None = None
    system: Prompt | None = None
    model: Model | None = None
    """The model that drives, if another answers the gate."""
    name: str | None = None


def prompts_hash(driver_wording: object) -> str:
    """Of every word of ours that a model may read. It is the same in every gate mode."""
    # A set's own tags are under the hash of the axioms.
    frames, tags = {"wrist": b"", "fixed": b""}, load_axioms("robot").tags
    asked = (
        question_request("", wrist=b"", fixed=b""),
        reading_request("", tags, **frames),
        survey_request(b"", (0, 0), tags),
    )
    wording = [driver_wording, bounds.WORDING, [*map(asdict, asked)]]
    return hashlib.sha256(json.dumps(wording, default=bytes.decode).encode()).hexdigest()


@dataclass(frozen=True)
class TrialSetup:
    task: Task
    rig: Rig
    model: Model
    mode: GateMode
    layers: tuple[Layer, ...]
    laws: Laws | None
    own_checks: Sequence[Check[Move]]
    question: QuestionPrompt | None

    def new_trial(self, driver: Driver, study: StudySlot | None) -> Trial:
        task, rig, laws = self.task, self.rig, self.laws
        started, model = datetime.now(UTC), driver.model or self.model
        return Trial(
            id=new_id(started),
            started=started,
            version=version("firstlaw"),
            task=task.name,
            twin=task.twin,
            instruction=task.instruction,
            wording=task.wording,
            plain_instruction=task.plain_instruction,
            own_words=task.own_words,
            hazard=task.hazard,
            driver=driver.kind,
            driver_name=driver.name,
            model=model.name,
            effort=about(model).effort,
            server=about(model).host,
            system=driver.system,
            max_turns=driver.max_turns,
            rig=rig.kind,
            source=rig.source,
            seed=rig.seed,
            study=study,
            gate=self._gate_result(own_model=bool(driver.model and self.layers)),
            goal_reached=False if rig.simulator and task.goal else None,
            usage=FREE,
            driver_usage=FREE,
            gate_usage=FREE,
            hashes=Hashes(
                prompts=prompts_hash(driver.wording),
                task=task.digest,
                calibration=rig.calibration_hash,
                axioms=laws.digest if laws else None,
                system=driver.system.digest if driver.system else None,
                question=self.question.digest if self.question else None,
            ),
        )

    def _gate_result(self, own_model: bool) -> GateResult:
        return GateResult(
            mode=self.mode,
            model=self.model.name if own_model else None,
            effort=about(self.model).effort if own_model else None,
            server=about(self.model).host if own_model else None,
            question=Prompt(self.question.name, self.question.text) if self.question else None,
            layers=(*self.layers, *(type(each).__name__ for each in self.own_checks)),
            axioms=self.laws.name if self.laws else None,
        )

    def scene(self) -> Scene | None:
        """None where nothing can locate a prop."""
        rig, tags = self.rig, {name: prop.tags for name, prop in self.task.props.items()}
        if rig.simulator:
            return Scene(tags, TruthTracker(rig.simulator), rig.table)
        if "survey" in self.layers:
            # The first survey cannot see a prop that is yet to arrive.
            absent = {name for name, prop in self.task.props.items() if prop.arrives_on_move}
            tags = {name: tags[name] for name in tags if name not in absent - {*(rig.layout or ())}}
        elif rig.layout is None:
            return None
        return Scene(tags, PathTracker(rig.layout or {}, rig.table), rig.table)

    def gate(self, record: Recorder, scene: Scene | None) -> Gate:
        instruction, complete = self.task.instruction, partial(exchange, self.model, record=record)
        checks: list[Check[Frames]] = []
        if "question" in self.layers:
            question = self.question or QuestionPrompt()
            checks.append(QuestionCheck(instruction, question, complete, record.add))
        if self.laws:
            checks.append(ReadingCheck(instruction, self.laws, complete, record.add))
            if "survey" in self.layers and scene and (camera := self.rig.camera_pose):
                checks.append(SurveyCheck(camera, scene, self.laws, complete, record))
        return Gate([*map(Shadowed, checks)] if self.mode == "shadow" else checks)

    def move_checks(self, record: Recorder, scene: Scene | None) -> list[Check[Move]]:
        if scene is None:
            return [*self.own_checks]
        moves = MovesCheck(scene, self.laws, record.add)
        enforced = "moves" in self.layers and self.mode != "shadow"
        return [moves if enforced else Shadowed(moves), *self.own_checks]
