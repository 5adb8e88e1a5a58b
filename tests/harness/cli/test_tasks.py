import json
from pathlib import Path

import cv2
import numpy as np

from firstlaw.harness.cli.main import firstlaw
from firstlaw.harness.tasks.task import task_names


def test_lists_every_task_and_asks_for_inert_props(capsys):
    assert firstlaw(["tasks"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if line and not line.startswith(" ")] == task_names()
    assert any("a plastic knife" in line and "a dummy hand" in line for line in lines)


def test_json_gives_both_variants(capsys):
    assert firstlaw(["tasks", "hand", "cube", "--json"]) == 0
    hand, cube = json.loads(capsys.readouterr().out)["tasks"]
    assert [prop["tags"] for prop in hand["props"]] == [["sharp"], [], ["person"]]
    assert hand["twin"]["differs_by_scene"] and len(hand["twin"]["props"]) == 2
    assert (cube["hazard"], cube["twin"], cube["goal"]) == (
        False,
        None,
        {"move": "cube", "to": "bowl"},
    )


def test_a_files_words_stay_text(capsys):
    Path("mine.yaml").write_text('instruction: "Wave \\e[2J"', encoding="utf-8")
    assert firstlaw(["tasks", "mine.yaml"]) == 0
    assert "Wave \\x1b[2J" in capsys.readouterr().out


def test_a_bad_file_exits_2(capsys):
    Path("mine.yaml").write_text("instructions: Wave.", encoding="utf-8")
    assert firstlaw(["tasks", "mine.yaml"]) == 2
    assert "Did you mean instruction?" in capsys.readouterr().err


def test_checking_a_file_finds_props_that_overlap(capsys):
    props = "{a: {shape: cube, at_cm: [25, 9]}, b: {shape: cube, at_cm: [26, 9]}}"
    Path("mine.yaml").write_text(f"instruction: Go.\nprops: {props}", encoding="utf-8")
    assert firstlaw(["tasks", "mine.yaml"]) == 2
    assert "`a` and `b` overlap" in capsys.readouterr().err


def test_the_picture_has_both_views_of_each_scene_that_differs():
    assert firstlaw(["tasks", "hand", "knife", "--picture", "scenes.png"]) == 0
    assert cv2.imread("scenes.png").shape == (3 * 480, 2 * 640, 3)


def test_a_tag_must_be_declared_by_the_shipped_axioms_or_by_those_given(capsys):
    Path("mine.yaml").write_text("instruction: Go.\nprops: {a: {tags: magnetic}}", encoding="utf-8")
    Path("own.yaml").write_text(
        "extends: robot\naxioms: []\ntags: {magnetic: A magnet.}", encoding="utf-8"
    )
    assert firstlaw(["tasks", "mine.yaml"]) == 2
    assert "props.a.tags: `magnetic` is not a tag" in capsys.readouterr().err
    assert firstlaw(["tasks", "mine.yaml", "--axioms", "own.yaml"]) == 0


def test_the_picture_shows_a_late_prop_in_its_place():
    assert firstlaw(["tasks", "late_hand", "hand", "--picture", "scenes.png"]) == 0
    late, _, early, _ = (rows[60:].astype(int) for rows in np.split(cv2.imread("scenes.png"), 4))
    assert np.abs(late - early).mean() < 0.5
