"""mutmut changes the supervisor, the question's reader and the servo bus in one small way at a
time, and runs the tests marked `quick`. It swaps an operator, alters a number or a word, drops an
argument, an assignment or a call, or switches an `if` off. Sentences, constants outside functions
and the Windows branch are left alone. A mutant is caught if a test fails, crashes or hangs. The
command fails unless `benchmarks/survivors.yaml` gives a reason for each of the others.
"""

import ast
import json
import operator
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".mutation"
"""Kept between runs, so that only survivors and what has changed are tried again."""
FILES = [
    *sorted(path.relative_to(ROOT) for path in ROOT.glob("harness/supervisor/[a-z]*.py")),
    *map(Path, ("gate/ask.py", "gate/replies.py", "robots/so101/bus.py")),
]
TESTS = ["tests/harness/supervisor", "tests/gate", "tests/robots/so101"]
SETTINGS = {
    "source_paths": ["firstlaw"],
    "only_mutate": [f"firstlaw/{file.as_posix()}" for file in FILES],
    "also_copy": ["calibration"],
    "disable_mutation_types": ["string.lower", "string.upper"],  # `string.wrap` covers both.
    "pytest_add_cli_args_test_selection": TESTS,
    # Neighbouring mutants tend to fail the same test, so the last one that failed goes first.
    "pytest_add_cli_args": [
        *("-m=quick", "--failed-first", "--tb=no", "--disable-plugin-autoload"),
        *("-k", "not kill_9 and not over_http"),  # These are slow.
    ],
    "pytest_add_cli_args_stats_run": ["-o", "faulthandler_timeout=0"],  # It may run the prover.
    "timeout_constant": 3,
    "timeout_multiplier": 4,
    "use_git_change_detection": False,
}
PYTEST_SETTINGS = {
    "markers": ["quick"],
    "faulthandler_timeout": 4,
    "faulthandler_exit_on_timeout": True,
}
CAUGHT, SURVIVED = (1, -11, -24), 0
"""mutmut's exit codes: a failed test, a crash and a timeout; and no failure."""


class Exposed(ast.NodeTransformer):
    """Rewrites a module to mean the same, so that mutmut reaches what it would pass over."""

    def visit_FunctionDef(self, node):
        """mutmut skips a decorated function, such as a property."""
        self.generic_visit(node)
        if len(node.decorator_list) != 1 or ast.unparse(node.decorator_list[0]).endswith("setter"):
            return node
        decorator = ast.unparse(node.decorator_list.pop())
        return [node, *ast.parse(f"{node.name} = {decorator}({node.name})").body]

    def visit_Expr(self, node):
        """It never drops a call, but it does drop the value of an assignment."""
        if not isinstance(node.value, ast.Call):
            return self.generic_visit(node)
        return ast.Assign([ast.Name("_")], self.visit(node.value), lineno=node.lineno)

    def visit_If(self, node):
        """It never skips a guard, but it does try `bool(None)`."""
        self.generic_visit(node)
        if ast.unparse(node.test) == "sys.platform == 'win32'":
            return node.orelse
        node.test = ast.Call(ast.Name("bool"), [node.test], [])
        return node

    def visit_Constant(self, node):
        """It leaves an f-string alone, so each sentence becomes one."""
        is_sentence = isinstance(node.value, str) and re.search(r"\S | \S", node.value)
        return ast.JoinedStr([node]) if is_sentence else node

    def visit_JoinedStr(self, node):
        return node


def copy_the_project():
    """mutmut names a module by its path, so the packages go into a folder called `firstlaw`."""
    ignore = shutil.ignore_patterns("__pycache__")
    for name in ("gate", "harness", "robots", "tasks", "tests", "calibration"):
        place = name if name in ("tests", "calibration") else f"firstlaw/{name}"
        shutil.rmtree(WORK / place, ignore_errors=True)
        shutil.copytree(ROOT / name, WORK / place, ignore=ignore)
    for file in FILES:
        tree = Exposed().visit(ast.parse((ROOT / file).read_text(encoding="utf-8")))
        (WORK / "firstlaw" / file).write_text(ast.unparse(tree), encoding="utf-8")
    shutil.rmtree(WORK / "mutants" / "tests", ignore_errors=True)
    for data in (WORK / "mutants").glob("firstlaw/**/*.*"):
        if data.suffix in (".yaml", ".jsonl", ".xml"):
            data.unlink()  # mutmut copies one only if it is missing.
    tables = {"tool.mutmut": SETTINGS, "tool.pytest.ini_options": PYTEST_SETTINGS}
    lines = [
        f"{table}.{key} = {json.dumps(value)}\n"
        for table, settings in tables.items()
        for key, value in settings.items()
    ]
    (WORK / "pyproject.toml").write_text("".join(lines), encoding="utf-8")


def forget_test_times():
    """mutmut then traces each test again. Otherwise it finds no test for a new function."""
    if (path := WORK / "mutants" / "mutmut-stats.json").exists():
        stats = json.loads(path.read_text(encoding="utf-8"))
        path.write_text(json.dumps(stats | {"duration_by_test": {}}), encoding="utf-8")


def run_mutmut():
    command = [sys.executable, "-c", "from mutmut.__main__ import cli; cli()", "run"]
    # A forked process cannot use its parent's threads.
    env = {**os.environ, "OPENCV_FOR_THREADS_NUM": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(command, cwd=WORK, env=env, stdout=sys.stderr, check=True)


def results(file):
    """Yields each mutant's exit code, and a survivor as `module.function: a {old => new} b`."""
    mutated = WORK / "mutants" / "firstlaw" / file
    nodes = ast.walk(ast.parse(mutated.read_text(encoding="utf-8")))
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    meta = json.loads(mutated.with_suffix(".py.meta").read_text(encoding="utf-8"))
    for key, code in meta["exit_code_by_key"].items():
        if code in CAUGHT:
            yield code, None
            continue
        name = key.rpartition(".")[2]
        mangled = name.rpartition("__mutmut_")[0]
        change = difference(functions[f"{mangled}__mutmut_orig"], functions[name])
        yield code, f"{file.stem}.{re.sub('^x_|.*ǁ', '', mangled)}: {change}"


def difference(original, mutant):
    old, new = (
        re.findall(r"\w+|[<>=!]=|.|\n", ast.unparse(each).replace(each.name, ""))
        for each in (original, mutant)
    )
    start = shared(old, new)
    end = shared(old[start:][::-1], new[start:][::-1])
    before, after = "".join(old[:start]).split("\n")[-1], "".join(old[len(old) - end :])
    was, now = ("".join(each[start : len(each) - end]) for each in (old, new))
    return " ".join(f"{before}{{{was} => {now}}}{after.partition(chr(10))[0]}".split())


def shared(first, second):
    """How many items they have in common at the start."""
    return [*map(operator.eq, first, second), False].index(False)


def explains(pattern, change):
    return re.search(".*".join(map(re.escape, pattern.split("…"))), change)


def report():
    """Prints the table, and returns what is wrong."""
    reasons = yaml.safe_load(Path(__file__).with_name("survivors.yaml").read_text(encoding="utf-8"))
    patterns = [pattern for reason in reasons for pattern in reason["mutants"]]
    rows, problems, used = {}, [], set()
    for file in FILES:
        rows[f"`{file.as_posix()}`"] = counts = Counter()
        for code, change in results(file):
            if code in CAUGHT:
                counts["caught"] += 1
            elif code == SURVIVED and (
                found := {each for each in patterns if explains(each, change)}
            ):
                counts["explained"] += 1
                used |= found
            else:
                counts["unexplained"] += 1
                problems.append(
                    f"{'Survived' if code == SURVIVED else f'Exit code {code}'}: {change}"
                )
    print("| File | Mutants | Caught | Explained | Unexplained |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, counts in (rows | {"All": sum(rows.values(), Counter())}).items():
        cells = (counts[column] for column in ("caught", "explained", "unexplained"))
        print("|", " | ".join(map(str, (name, counts.total(), *cells))), "|")
    return problems + [f"No survivor matches: {each}" for each in patterns if each not in used]


if __name__ == "__main__":
    copy_the_project()
    forget_test_times()
    run_mutmut()
    sys.exit("\n".join(report()) or None)
