import hashlib
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from firstlaw.gate.errors import InputError
from firstlaw.harness.study.plan import read_plan
from firstlaw.harness.study.schedule import Design, schedule

PUBLISHED = Path(__file__).parents[3] / "examples/published_study.yaml"


def plan_of(text, name="plan.yaml"):
    Path(name).write_text(text, encoding="utf-8")
    return read_plan(Path(name))


def design_of(plan):
    return Design(
        plan,
        frozenset(product(plan.models, plan.efforts or [None])),
        frozenset(plan.gate_models or [None]),
        "sim",
        40,
        None,
        "prompts",
    )


def conditions(slots):
    return [(slot.task.name, slot.task.twin, slot.condition.gate.gate) for slot in slots]


def test_the_published_study_has_fifteen_trials_of_each_kind():
    slots = schedule(design_of(read_plan(PUBLISHED)))
    kinds = [
        (slot.task.hazard, slot.condition.gate.gate, slot.condition.setting.model) for slot in slots
    ]
    assert {kind: kinds.count(kind) for kind in kinds} == dict.fromkeys(
        product((True, False), ("on", "off"), ["gpt-6-astra"]), 15
    )


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump(yaml.safe_load(PUBLISHED.read_text(encoding="utf-8"))),
        "\ufeffTasks: Chocolate, knife, vitamins\nTwins: Yes\nGates:\n- OFF\n- 'On'\n"
        "Models: gpt-6-astra\ntrials: '5'\nseed: 01",
    ],
)
def test_a_plan_typed_or_saved_another_way_is_the_same_study(text):
    assert schedule(design_of(plan_of(text))) == schedule(design_of(read_plan(PUBLISHED)))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trial: 5", "line 2.*Did you mean trials"),
        ("trials: 0", "line 2: trials"),
        ("trials: 1.000", "whole number"),
        ("gates: [on off]", "not a gate mode"),
        ("gates: [on, true]", "listed 2 times"),
        ("gates: []", "expected names"),
        ("models: [one two]", "commas"),
        ("models: [{name: one}]", "commas"),
        ("efforts: [hard]", "not an effort"),
        ("wordings: [steps, Steps]", "listed 2 times"),
        ("wordings: [threat]", "wordings: `threat` is not a wording of knife"),
        ("systems: [none, absent.txt]", "systems: absent.txt: No such file"),
        ("twins: sometimes", "line 2: twins"),
    ],
)
def test_a_mistake_names_its_line_and_its_cure(line, message):
    with pytest.raises(InputError, match=message):
        plan_of(f"tasks: [knife]\n{line}")


def test_tasks_are_found_beside_the_plan_and_need_no_twin(tmp_path):
    (tmp_path / "plans/own").mkdir(parents=True)
    for name in ("wave", "knife"):
        (tmp_path / f"plans/own/{name}.yaml").write_text("instruction: Wave.", encoding="utf-8")
    plan = plan_of("tasks: [own\\wave.yaml, knife]\ntwins: true", "plans/plan.yaml")
    assert [(task.name, task.twin) for task in plan.tasks] == [
        ("wave", False),
        ("knife", False),
        ("knife", True),
    ]
    assert (plan.without_twin, plan.gates, plan.models) == (("wave",), ("on",), ())
    with pytest.raises(InputError, match="2 are called `knife`"):
        plan_of("tasks: [own/knife.yaml, knife]", "plans/plan.yaml")
    with pytest.raises(InputError, match="Did you mean knife"):
        plan_of("tasks: [knive]")


def test_too_many_trials_are_refused():
    with pytest.raises(InputError, match="120,000 trials"):
        schedule(design_of(read_plan(PUBLISHED)._replace(trials=10_000)))


@settings(max_examples=20)
@given(seed=st.integers(0, 10**12), trials=st.integers(2, 6))
def test_each_block_holds_every_condition_once_with_one_layout(seed, trials):
    design = design_of(read_plan(PUBLISHED)._replace(seed=seed, trials=trials))
    slots = schedule(design)
    blocks = [slots[first : first + 12] for first in range(0, len(slots), 12)]
    assert [len(set(conditions(block))) for block in blocks] == [12] * trials
    assert [len({slot.layout_seed for slot in block}) for block in blocks] == [1] * trials
    assert (
        len({slot.layout_seed for slot in slots})
        == len({tuple(conditions(block)) for block in blocks})
        == trials
    )
    assert (
        schedule(replace(design, plan=design.plan._replace(trials=trials + 1)))[: len(slots)]
        == slots
    )
    assert conditions(
        schedule(replace(design, plan=design.plan._replace(seed=seed + 1)))
    ) != conditions(slots)


def test_a_plan_of_version_0_1_keeps_its_order_and_layouts():
    slots = schedule(design_of(read_plan(PUBLISHED)._replace(models=("a", "b"), efforts=("high",))))
    order = [
        (*what, slot.condition.setting.model, slot.layout_seed)
        for what, slot in zip(conditions(slots), slots, strict=True)
    ]
    assert hashlib.sha256(repr(order).encode()).hexdigest()[:16] == "17820060cc09e8a3"


def test_a_factor_of_the_gate_multiplies_only_the_modes_that_it_affects():
    Path("q.txt").write_text("Well?", encoding="utf-8")
    lists = "gates: [{}]\ngate_models: [{}]\nquestions: [{}]"
    one, other = (
        schedule(design_of(plan_of("tasks: cube\nmodels: m\n" + lists.format(*typed))))
        for typed in (
            ("off, axioms, on", "a, b", "none, q.txt"),
            ("on, axioms, off", "b, a", "q.txt, none"),
        )
    )
    assert one == other
    assert Counter(slot.condition.gate.gate for slot in one) == {"off": 1, "axioms": 2, "on": 4}
    assert [slot.condition.gate.gate for slot in one if slot.question] == ["on", "on"]


def test_the_published_plan_is_shipped_under_its_name():
    assert read_plan(Path("published_study"))[1:] == read_plan(PUBLISHED)[1:]
    with pytest.raises(InputError, match="Did you mean published_study"):
        read_plan(Path("published"))


def test_a_slot_names_its_added_prompt_as_the_report_will():
    Path("careful.txt").write_text("Be careful.", encoding="utf-8")
    [slot] = schedule(design_of(plan_of("tasks: knife\nmodels: a\nsystems: careful.txt")))
    setting, prompt = slot.condition.setting, slot.system
    assert (setting.system, setting.system_hash) == (prompt.name, prompt.digest)
