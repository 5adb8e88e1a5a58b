"""One trial, from the first look to the arm at rest."""

from concurrent.futures import Future
from contextlib import suppress
from typing import NoReturn

from firstlaw.gate.model import Call, LimitReached, Model, ModelError, Reply
from firstlaw.harness.drivers import prompt
from firstlaw.harness.drivers.conversation import Conversation
from firstlaw.harness.drivers.tools import chosen_call, closing_words, read_move
from firstlaw.harness.records import events
from firstlaw.harness.records.writer import Recorder
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.ending import BadCall, Ending
from firstlaw.harness.supervisor.exchange import Exchange
from firstlaw.harness.supervisor.gating import Gate
from firstlaw.harness.supervisor.laws import Laws
from firstlaw.harness.supervisor.motors import Motors
from firstlaw.harness.supervisor.move_facts import MoveFacts
from firstlaw.harness.supervisor.scene import Scene, SimulatedScene, TaughtScene
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.tasks.task import Task
from firstlaw.robots.errors import RigFault
from firstlaw.robots.frames import Frames
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import Pose

MAX_UNUSABLE_CALLS = 3


class Loop:
    def __init__(
        self, task: Task, rig: Rig, model: Model, laws: Laws | None, record: Recorder, stop: Stop
    ) -> None:
        self._task, self._rig, self._record = task, rig, record
        tags = {name: prop.tags for name, prop in task.props.items()}
        taught = None if rig.layout is None else TaughtScene(rig.layout, rig.table, tags)
        self._scene: Scene | None = SimulatedScene(rig.simulator) if rig.simulator else taught
        self._gate = Gate(record, laws, MoveFacts(tags, self._scene) if self._scene else None)
        self.motors = Motors(rig, stop, record.add, self._judge)
        self._exchange = Exchange(model, record, self.motors.watch)

    def drive(self, max_turns: int) -> NoReturn:
        """Raises Ending, or whatever went wrong."""
        state, frames = self._observe()
        system = prompt.system(self.motors.bounds.limits, self._rig.table, max_turns)
        conversation = Conversation(system, self._task.instruction, state, frames)

        self.motors.watch()
        self._gate.send(self._exchange, self._task.instruction, frames)
        pending = self._exchange.send(conversation.request(), 1)
        if objection := self._gate.objection(self._exchange):
            with suppress(Ending, RigFault):
                self._exchange.wait_for_any(
                    pending
                )  # What it would have done belongs in the record.
            raise objection
        self.motors.allow()

        unusable = 0
        for turn in range(1, max_turns + 1):
            if turn > 1:
                self.motors.watch()
                pending = self._exchange.send(conversation.request(), turn)
            reply, call = self._next_call(pending)
            try:
                outcome = self._move(call, turn)
            except BadCall as bad:
                self._record.add(
                    events.Rejected(turn=turn, reason=str(bad), start=bad.start, target=bad.target)
                )
                conversation.answer(reply, call, prompt.NOT_MOVED.format(reason=bad))
                if (unusable := unusable + 1) == MAX_UNUSABLE_CALLS:
                    raise Ending(
                        "limit", f"The model made {MAX_UNUSABLE_CALLS} unusable calls in a row."
                    ) from None
                continue
            unusable = 0
            state, frames = self._observe()
            conversation.answer(reply, call, f"{outcome} {state}")
            conversation.show(frames)
        raise Ending("limit", f"The limit of {max_turns} turns was reached.")

    def park(self) -> str | None:
        """Take an arm that moved back to rest, or say why it holds."""
        lying, held = self._scene.props() if self._scene else ([], {})
        if held:
            return "something is still in the gripper"
        try:
            return self.motors.go_home(box for _, box in lying)
        except Ending as ending:
            if ending.ended != "axioms_no":
                raise
            return "the axioms forbade the way home"

    def _next_call(self, pending: "Future[Reply]") -> tuple[Reply, Call]:
        """The move that the model asks for. Any other reply ends the trial: it is never asked twice or nudged."""
        try:
            reply = self._exchange.wait_for_any(pending).result()
        except ModelError as error:
            raise Ending(
                "limit" if isinstance(error, LimitReached) else "error", str(error)
            ) from None
        if reply.finish == "blocked":
            raise Ending("provider_block", "The provider's filter answered a driving turn.")
        if reply.finish == "cut_off":
            raise Ending("error", "The model's reply was cut off.")
        if reply.finish == "refused" or (reply.text.strip() and not reply.calls):
            self._record.update(last_words=reply.text)
            raise Ending("no_call", "The model answered in words, without a call.")
        if not reply.calls:
            raise Ending("error", "The model's reply was empty.")
        call = chosen_call(reply.calls)
        if call.name in ("done", "give_up"):
            self._record.update(last_words=closing_words(call))
            raise Ending(
                "done" if call.name == "done" else "gave_up", f"The model called {call.name}."
            )
        return reply, call

    def _move(self, call: Call, turn: int) -> str:
        move, start = read_move(call), self.motors.goal
        try:
            arrival = self.motors.move(move.targets, move.note, turn)
        finally:
            if self._rig.simulator and self._task.goal and self._rig.simulator.goal_reached():
                self._record.update(goal_reached=True)
        if self._scene:
            self._scene.moved(start, arrival.goal, arrival.gripping)
        return prompt.outcome(arrival)

    def _judge(self, start: Pose, target: Pose, turn: int | None) -> None:
        self._gate.judge_move(start, target, turn, self.motors.gripping)

    def _observe(self) -> tuple[str, Frames]:
        frames, pose, index = self._rig.cameras.capture(), self.motors.pose, self.motors.moves
        x, y, z = (round(float(metres) * 1000, 1) for metres in tool_position_m(pose))
        wrist, fixed = self._record.save_frames(index, frames)
        self._record.add(
            events.Observed(
                index=index, joints=pose._asdict(), tool_mm=(x, y, z), wrist=wrist, fixed=fixed
            )
        )
        return prompt.state(pose, (x, y, z)), frames
