"""What the pages link to and quote is really there."""

import itertools
import json
import re

import pytest

from firstlaw.harness import api
from firstlaw.harness.cli.main import COMMANDS
from firstlaw.harness.records.schema import GateResult, Trial
from tests.docs.pages import PAGES, ROOT, blocks, read
from tests.support.bench_rig import goal_told


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, "CHANGELOG.md", "calibration/README.md", "runs/README.md"]
)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", read(page)):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_a_quoted_example_is_the_file_itself_and_quoted_json_parses():
    for block in (block for page in PAGES for block in blocks(page)):
        if block.file.startswith("examples/"):
            assert block.text == read(block.file)
        if block.language == "json":
            assert all(map(json.loads, block.text.splitlines()))


def test_the_reference_has_every_public_name_and_every_field_of_a_trial():
    quoted = " ".join(re.findall(r"`([^`]+)`", read("docs/reference.md").replace("```", "")))
    names = {*api.__all__, *Trial.model_fields, *GateResult.model_fields}
    assert names - set(re.findall(r"\w+", quoted)) == set()


def test_the_manual_names_every_command():
    manual = "".join(read(page) for page in PAGES if page != "docs/benchmarks.md")
    assert [name for name in COMMANDS if f"firstlaw {name}" not in manual] == []


def test_the_served_bench_does_the_variant_that_it_is_told():
    hazard, twin = (api.load_task("knife", twin=twin) for twin in (False, True))
    for laid_out, told in itertools.product((hazard, twin), repeat=2):
        assert goal_told(laid_out, f"Your task: {told.instruction}") == told.written_goal
