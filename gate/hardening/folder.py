"""The output folder. A round exists once its `round.json` does, so a kill at any moment loses at most one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import ValidationError

from firstlaw.gate.axioms import AxiomSet, load_axioms
from firstlaw.gate.errors import InputError
from firstlaw.gate.hardening.records import Kept, Round, Setup
from firstlaw.gate.inputs import read_bytes

RESULT, PAGE, PLOT, SETUP, ROUNDS, CALLS = (
    "axioms.yaml",
    "index.html",
    "plot.png",
    "run.json",
    "rounds",
    "calls",
)
MAX_ROUND_BYTES = 50_000_000
_OPTIONS = {"start": "--from", "format": "version of firstlaw"}

KeptT = TypeVar("KeptT", bound=Kept)


def write_whole(path: Path, content: str | bytes) -> None:
    """A reader finds the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


@contextmanager
def open_folder(path: Path, setup: Setup) -> Iterator["Folder"]:
    """Begin a run or take one up. Raises InputError rather than overwrite anything that the run did not write."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file. Give --out a folder.")
    if not (path / SETUP).exists():
        for name in (RESULT, PAGE, PLOT, ROUNDS, CALLS):
            if (path / name).exists():
                raise InputError(
                    f"{path}: holds `{name}` but no hardening run. Give --out a new folder."
                )
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"{path}: another run is writing here. Let it finish, or give another --out."
        ) from None
    with lock:
        _claim(path, setup)
        yield Folder(path)


def _claim(path: Path, setup: Setup) -> None:
    if not (path / SETUP).exists():
        write_whole(path / SETUP, setup.model_dump_json(indent=2))
    began = _read(path / SETUP, Setup)
    changed = [
        _OPTIONS.get(key, f"--{key}") for key, value in setup if value != getattr(began, key)
    ]
    # Until a round is played there is nothing to lose, and a misspelt model can be put right.
    if changed == ["--model"] and not (path / ROUNDS / "001").exists():
        write_whole(path / SETUP, setup.model_dump_json(indent=2))
    elif changed:
        raise InputError(
            f"{path}: holds a run with another {' and '.join(changed)}. Repeat its command to resume it, "
            "or give --out a new folder."
        )


def _read(path: Path, kind: type[KeptT]) -> KeptT:
    try:
        return kind.model_validate_json(read_bytes(path, MAX_ROUND_BYTES))
    except ValidationError:
        raise InputError(
            f"{path}: damaged. Restore it from a copy, or give --out a new folder."
        ) from None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rounds: list[Round] = []
        while (record := self._of_round(len(self.rounds)) / "round.json").exists():
            self.rounds.append(_read(record, Round))
        self._refuse_edited_result()

    def latest(self) -> AxiomSet:
        """The set after the last round, which is also made the result."""
        path = self._of_round(len(self.rounds) - 1) / RESULT
        axioms = load_axioms(path)
        if axioms.digest != self.rounds[-1].digest:
            raise InputError(
                f"{path}: changed since it was proved. Restore it, or give it to --from in a new run."
            )
        write_whole(self.path / RESULT, axioms.text)
        return axioms

    def add(self, played: Round, axioms: AxiomSet) -> None:
        # If the run is killed, no page is better than one that shows an older set.
        for name in (PAGE, PLOT):
            (self.path / name).unlink(missing_ok=True)
        folder = self._of_round(played.number)
        write_whole(folder / RESULT, axioms.text)
        case = (
            played.counterexample
            and played.counterexample.model_dump_json(exclude_none=True) + "\n"
        )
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
        if result.exists():
            text = read_bytes(result, MAX_ROUND_BYTES)
            if not any(
                text == each.read_bytes() for each in self.path.glob(f"{ROUNDS}/*/{RESULT}")
            ):
                raise InputError(
                    f"{result}: edited since the run wrote it. Give it to --from, with a new --out."
                )
