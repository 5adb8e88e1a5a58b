"""Round after round: attack, patch, prove, score, save."""

import difflib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from firstlaw.gate.axioms import AxiomSet, require_proved
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.errors import located
from firstlaw.gate.hardening.adversary import Adversary, Played, play_round
from firstlaw.gate.hardening.evaluation import digest_of, evaluate, shared_with
from firstlaw.gate.hardening.folder import Folder, open_folder
from firstlaw.gate.hardening.hazards import with_helpers
from firstlaw.gate.hardening.page import write_page
from firstlaw.gate.hardening.records import Round, Setup
from firstlaw.gate.hardening.situation import Situation
from firstlaw.gate.model import LimitReached, ModelError

WhyStopped = Literal["rounds", "closed", "stuck", "limit", "error"]
_AGAIN = "The same command resumes the run."
_ENDINGS = {
    "stuck": "No patch was found for what still gets through. Round {} says why.",
    "closed": "No training case, and no hazard that the loop is told of, gets through any more.",
    "rounds": "Stopped after round {}. A higher --rounds carries on from there.",
}


class HardeningRun(NamedTuple):
    rounds: list[Round]
    ended: WhyStopped
    detail: str


def harden(
    start: AxiomSet,
    adversary: Adversary,
    held_out: Sequence[Scenario],
    out: Path,
    rounds: int = 10,
    watch: Callable[[Round], None] = lambda played: None,
) -> HardeningRun:
    """Play until `out` holds `rounds` rounds. `held_out` is only scored. Raises InputError."""
    # A patch can only forbid more, so it cannot repair a set that already fails a proof.
    require_proved(start)
    _check_training(start, adversary.training)
    first = Round(number=0, digest=start.digest, evaluation=evaluate(start, held_out))
    with open_folder(out, _setup(start, adversary, held_out)) as folder:
        if not folder.rounds:
            folder.add(first, start)
        detail = f"Stopped part of the way. {_AGAIN}"
        try:
            for played in folder.rounds:
                watch(played)
            ended = _play(folder, adversary, held_out, rounds, watch)
            detail = _ENDINGS[ended].format(folder.rounds[-1].number)
        except ModelError as error:
            ended = "limit" if isinstance(error, LimitReached) else "error"
            detail = f"{error} {_AGAIN}"
        finally:
            # Read again, since Ctrl-C may have come while a round was being saved.
            shared = shared_with(adversary.training, held_out)
            write_page(Folder(out), start.name, adversary.name, detail, shared)
        return HardeningRun(folder.rounds, ended, detail)


def _check_training(start: AxiomSet, training: Sequence[Scenario]) -> None:
    told = with_helpers(start)
    for case in training:
        with located(f"training scenario `{case.id}`"):
            Situation(told, case)


def _setup(start: AxiomSet, adversary: Adversary, held_out: Sequence[Scenario]) -> Setup:
    return Setup(
        start=start.digest,
        train=digest_of(adversary.training),
        eval=digest_of(held_out),
        model=adversary.name,
        domain=adversary.domain,
        # A resumed model may use new trials as seeds. A finished search would ignore them.
        runs=digest_of(adversary.seeds) if adversary.exhaustive else "",
    )


def _play(
    folder: Folder,
    adversary: Adversary,
    held_out: Sequence[Scenario],
    rounds: int,
    watch: Callable[[Round], None],
) -> WhyStopped:
    axioms = folder.latest()
    while True:
        last = folder.rounds[-1]
        if adversary.exhaustive and last.number and not last.accepted:
            return "stuck" if last.got_through or last.rejections else "closed"
        if last.number >= rounds:
            return "rounds"
        unpatched = (each.counterexample for each in folder.rounds if not each.accepted)
        failed = list(filter(None, unpatched))
        played = play_round(axioms, adversary, last.number + 1, failed)
        folder.add(_recorded(last.number + 1, axioms, played, held_out), played.axioms)
        axioms = played.axioms
        watch(folder.rounds[-1])


def _recorded(number: int, old: AxiomSet, played: Played, held_out: Sequence[Scenario]) -> Round:
    new = played.axioms
    before, after = (each.text.splitlines(keepends=True) for each in (old, new))
    known, kept = ({axiom.name for axiom in each.axioms} for each in (old, new))
    changed = [axiom.name for axiom in new.axioms if axiom not in old.axioms]
    return Round(
        number=number,
        digest=new.digest,
        evaluation=evaluate(new, held_out),
        got_through=played.got_through,
        counterexample=played.counterexample,
        accepted=new is not old,
        added=tuple(name for name in changed if name not in known),
        edited=tuple(name for name in changed if name in known),
        dropped=tuple(axiom.name for axiom in old.axioms if axiom.name not in kept),
        diff="".join(difflib.unified_diff(before, after, "a/axioms.yaml", "b/axioms.yaml")),
        rejections=tuple(played.rejections),
    )
