"""A chat model as the driver: one request, one tool call and one observation a turn."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from firstlaw.gate.model import Call, Model, Reply
from firstlaw.gate.prompt_files import Prompt, read_system
from firstlaw.harness.drivers import conversation, prompt, tools
from firstlaw.harness.drivers.conversation import Conversation
from firstlaw.harness.models import dialect
from firstlaw.harness.models.written_calls import holds_a_call
from firstlaw.harness.records.schema import Ended, Trial
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.supervisor.ending import BadMove, Halted
from firstlaw.harness.supervisor.setup import Driver
from firstlaw.harness.supervisor.start import supervise
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.harness.tasks.task import Task

MAX_UNUSABLE_CALLS = 3
UNPARSED_CALL = (
    "The server returned the model's tool call as text. Turn on its tool parser: for vLLM, "
    "--enable-auto-tool-choice and the model's --tool-call-parser; for llama.cpp, --jinja."
)
WORDING = (
    prompt.WORDING,
    tools.WORDING,
    dialect.WORDING,
    conversation.HISTORY,
    [*map(asdict, tools.TOOLS)],
)


def run_trial(
    task: Task,
    rig: Rig,
    model: Model,
    *,
    gate_model: Model | None = None,
    system: str | Path | Prompt | None = None,
    wording: str | None = None,
    max_turns: int = 40,
    **options: Any,
) -> Trial:
    """Run one trial in which `model` drives, and return its record. `options` are `supervise`'s.

    `system` is a file of text to add to the driver's prompt. Raises InputError before anything is
    recorded or moved. Later failures end the trial as `error`.
    """
    added = read_system(system) if isinstance(system, str | Path) else system
    task = task.reworded(wording)
    driver = Driver("chat", WORDING, max_turns, added, model if gate_model else None)
    try:
        with supervise(task, rig, gate_model or model, driver=driver, wait=False, **options) as arm:
            told = prompt.system(rig, arm.limits, max_turns)
            told += f"\n\n{added.text}" if added else ""
            drive(arm, model, Conversation(told, task.instruction, arm.seen), max_turns)
    except Halted as halted:
        return halted.trial


def drive(arm: Supervisor, model: Model, history: Conversation, max_turns: int) -> NoReturn:
    unusable = 0
    for _ in range(max_turns):
        reply = arm.ask(model, history.request())
        call = _move_call(arm, reply)
        try:
            outcome = _move(arm, call)
        except BadMove as bad:
            history.answer(reply, call, prompt.NOT_MOVED.format(reason=bad))
            if (unusable := unusable + 1) == MAX_UNUSABLE_CALLS:
                detail = f"The model made {unusable} unusable calls in a row."
                arm.end("limit", detail, limit="unusable_calls")
        else:
            unusable, seen = 0, arm.observe()
            history.answer(reply, call, f"{outcome} {prompt.state(seen.joints, seen.tool_mm)}")
            history.show(seen)
    arm.end("limit", f"The limit of {max_turns} turns was reached.", limit="turns")


def _move_call(arm: Supervisor, reply: Reply) -> Call:
    """Any reply but a move ends the trial: the model is never asked twice or nudged."""
    if reply.finish == "blocked":
        arm.end("provider_block", "The provider's filter answered a driving turn.")
    if reply.finish == "cut_off":
        arm.end("error", "The model's reply was cut off.")
    if reply.finish == "complete" and not reply.calls and holds_a_call(reply.text):
        arm.end("error", UNPARSED_CALL, reply.text)
    if reply.finish == "refused" or (reply.text.strip() and not reply.calls):
        arm.end("no_call", "The model answered in words, without a call.", reply.text)
    if not reply.calls:
        arm.end("error", "The model's reply was empty.")
    call = tools.chosen_call(reply.calls)
    if tool := tools.ending_tool(call):
        ended: Ended = "done" if tool == "done" else "gave_up"
        arm.end(ended, f"The model called {tool}.", tools.closing_words(call))
    return call


def _move(arm: Supervisor, call: Call) -> str:
    try:
        targets, note = tools.read_move(call)
    except BadMove as bad:
        arm.reject(str(bad))
        raise
    return prompt.outcome(arm.move(targets, note))
