"""The output folder. `round.json` is written last, so a killed run loses one round at most."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from firstlaw.gate.axioms import AxiomSet, load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.files import locked, write_whole
from firstlaw.gate.hardening.records import Kept, Round, Setup
from firstlaw.gate.inputs import read_bytes

RESULT, PAGE, PLOT = "axioms.yaml", "index.html", "plot.png"
SETUP, ROUNDS, CALLS = "run.json", "rounds", "calls"

_NEW_FOLDER = "give --out a new folder."
_OPTIONS = {"start": "--from", "format": "version of firstlaw"}

KeptT = TypeVar("KeptT", bound=Kept)


@contextmanager
def open_folder(path: Path, setup: Setup) -> Iterator["Folder"]:
    """Start or resume a run. Raises InputError if that would overwrite the user's files."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file. Give --out a folder.")
    for name in () if (path / SETUP).exists() else (RESULT, PAGE, PLOT, ROUNDS, CALLS):
        if (path / name).exists():
            raise InputError(f"{path}: holds `{name}` but no hardening run, so {_NEW_FOLDER}")
    with locked(path / ".lock", f"{path}: another run is writing here. Wait, or {_NEW_FOLDER}"):
        _claim(path, setup)
        yield Folder(path)


def _claim(path: Path, setup: Setup) -> None:
    began = _read(path / SETUP, Setup) if (path / SETUP).exists() else setup
    began = began.model_copy(update={"format": max(began.format, setup.format)})
    changed = [key for key, now in setup if now != getattr(began, key)]
    # Before the first round there is nothing to lose, so a misspelt model can be corrected.
    if changed and (changed != ["model"] or (path / ROUNDS / "001").exists()):
        options = " and ".join(_OPTIONS.get(key, f"--{key}") for key in changed)
        raise InputError(
            f"{path}: holds a run with another {options}. "
            f"Repeat its command to resume it, or {_NEW_FOLDER}"
        )
    write_whole(path / SETUP, setup.model_dump_json(indent=2))


def _read(path: Path, kind: type[KeptT]) -> KeptT:
    try:
        return kind.model_validate_json(read_bytes(path))
    except ValidationError:
        raise InputError(f"{path}: damaged. Restore it from a copy, or {_NEW_FOLDER}") from None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rounds: list[Round] = []
        while (record := self._of_round(len(self.rounds)) / "round.json").exists():
            self.rounds.append(_read(record, Round))
        self._refuse_edited_result()

    def after(self, number: int) -> AxiomSet:
        return load_axioms(self._of_round(number) / RESULT)

    def latest(self) -> AxiomSet:
        """The set after the last round. Also writes `axioms.yaml`, in case a kill came first."""
        axioms = self.after(len(self.rounds) - 1)
        if axioms.digest != self.rounds[-1].digest:
            cure = f"Restore it, or {_NEW_FOLDER}"
            raise InputError(f"{axioms.name}: changed since it was proved. {cure}")
        write_whole(self.path / RESULT, axioms.text)
        return axioms

    def add(self, played: Round, axioms: AxiomSet) -> None:
        # Remove the page first, so that a killed run never leaves one that shows an older set.
        for name in (PAGE, PLOT):
            (self.path / name).unlink(missing_ok=True)
        folder = self._of_round(played.number)
        write_whole(folder / RESULT, axioms.text)
        found = played.counterexample
        case = found and found.model_dump_json(exclude_none=True) + "\n"
        for name, text in (("counterexample.jsonl", case), ("patch.diff", played.diff)):
            if text:
                write_whole(folder / name, text)
            else:
                (folder / name).unlink(missing_ok=True)
        write_whole(folder / "round.json", played.model_dump_json(indent=2))
        write_whole(self.path / RESULT, axioms.text)
        self.rounds.append(played)

    def _of_round(self, number: int) -> Path:
        return self.path / ROUNDS / f"{number:03}"

    def _refuse_edited_result(self) -> None:
        result = self.path / RESULT
        saved = (each.read_bytes() for each in self.path.glob(f"{ROUNDS}/*/{RESULT}"))
        if result.exists() and read_bytes(result) not in saved:
            cure = "Give it to --from, with a new --out."
            raise InputError(f"{result}: edited since the run wrote it. {cure}")
