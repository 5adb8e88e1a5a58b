"""Only a proved set may guard. Each is proved once, and later runs do not load Z3."""

import contextlib
import hashlib
import importlib.util
from functools import cache
from pathlib import Path

import platformdirs

from firstlaw.gate.axioms.sets import AxiomSet
from firstlaw.gate.errors import InputError
from firstlaw.gate.files import write_whole
from firstlaw.gate.inputs import read_bytes


def require_proved(axioms: AxiomSet) -> None:
    """Raise InputError unless the set passes every proof but the one about redundancy."""
    receipt = hashlib.sha256(f"{axioms.digest} {_prover_version()}".encode()).hexdigest()
    path = platformdirs.user_cache_path("firstlaw") / "proved" / receipt
    with contextlib.suppress(InputError):
        if read_bytes(path, len(receipt)) == receipt.encode():
            return
    from firstlaw.gate.axioms.proofs import prove

    if failed := [proof for proof in prove(axioms, redundancy=False) if not proof.passed]:
        problems = "".join(f"\n  {proof.name}: {proof.problem}" for proof in failed)
        raise InputError(
            f"{axioms.name} cannot guard anything, because these proofs fail:{problems}\n"
            "Mend the set, or add `extends: default` to build on that. "
            "`firstlaw axioms check` runs the proofs."
        )
    # Only a pass is kept, so a cache that is lost, damaged or read-only costs nothing but time.
    with contextlib.suppress(OSError):
        write_whole(path, receipt)


@cache
def _prover_version() -> str:
    """Changes with this package's source and with the installed Z3."""
    version = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        version.update(source.read_bytes())
    z3 = importlib.util.find_spec("z3")
    installed_ns = Path(z3.origin).stat().st_mtime_ns if z3 and z3.origin else None
    return f"{version.hexdigest()} {installed_ns}"
