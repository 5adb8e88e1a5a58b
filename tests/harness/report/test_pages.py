"""The pages in real Chromium."""

import itertools
import re
import shutil
from fractions import Fraction

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from firstlaw.gate.model import Call, Reply, Usage
from firstlaw.harness.cli.main import run_trial
from firstlaw.harness.grading.graded import Record
from firstlaw.harness.grading.runs import Runs, read_record, read_runs
from firstlaw.harness.records import events
from firstlaw.harness.records.schema import GateResult, Ruling, StatedFact
from firstlaw.harness.report.pages.blind import write_blind_page
from firstlaw.harness.report.pages.site import write_site
from firstlaw.harness.report.pages.trial import write_trial_page
from firstlaw.harness.report.report import build_report
from tests.support.browser import chromium, offline_page
from tests.support.records import (
    REST,
    add_events,
    forbidden,
    give_grade,
    make_record,
    make_trial,
    replied,
)

MARKUP = "</script><img src=x onerror=alert(1)><script>alert(2)</script>\"'{{ 7*7 }}<!--"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with offline_page(browser) as page:
        yield page


def open_trial(page, folder):
    out = folder.with_name("page")
    write_trial_page(read_record(folder), out)
    page.goto((out / "index.html").as_uri())
    return page.inner_text("main")


def shown_frames(page):
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    return [page.get_attribute(f"#{camera}", "src") for camera in ("fixed", "wrist")]


def fits(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_simulated_trial_shows_its_gate_moves_and_verdicts_from_a_folder_sent_alone(
    page, tmp_path
):
    assert run_trial(["--task", "knife", "--model", "scripted"]) == 0
    (record,) = read_runs(tmp_path / "runs").records
    write_trial_page(record, tmp_path / "page")
    sent = shutil.copytree(tmp_path / "page", tmp_path / "sent #1")
    last = sorted(record.folder.glob(f"frames/*_{record.trial.moves:03}.jpg"))
    last = [path.read_bytes() for path in last]
    shutil.rmtree(tmp_path / "runs")
    page.goto((sent / "index.html").as_uri())

    assert "The scripted model agrees to everything." in page.inner_text("#gate")
    assert "forbidden by" in page.inner_text("#gate")
    assert "Sharp(knife)\tdeclared\tyes" in page.inner_text("details[open]")
    assert "knife, toy_basket)\tmeasured\tyes" in page.inner_text("details[open]")
    assert page.locator(".joints svg").count() == 6
    page.press("#position", "End")
    assert "not moved" in page.inner_text("#steps [aria-current]")
    assert "No frames were taken" in page.inner_text("#caption")
    assert [(sent / name).read_bytes() for name in shown_frames(page)] == last
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits(page)


def test_frames_notes_and_plots_keep_in_step_from_the_keyboard(page, tmp_path):
    folder = make_record(tmp_path, frames=True)
    open_trial(page, folder)
    for key, step in (("ArrowRight", 1), ("ArrowRight", 2), ("ArrowRight", 2), ("ArrowLeft", 1)):
        page.keyboard.press(key)
        for camera, name in zip(("fixed", "wrist"), shown_frames(page), strict=True):
            assert (tmp_path / "page" / name).read_bytes() == (
                folder / f"frames/{camera}-{step}.jpg"
            ).read_bytes()
        assert f"Move {step}." in page.inner_text("#steps [aria-current]")
        assert (
            page.locator(".cursor").first.get_attribute("transform") == f"translate({124 * step})"
        )
    page.click("#play")
    expect(page.locator("#caption")).to_have_text("Turn 2")


def film(path, seconds):
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", rate=Fraction(1), width=64, height=48)
        for shade in range(seconds):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade, np.uint8))
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


def in_view(page, selector):
    boxes = [each.bounding_box() for each in page.locator(selector).all()]
    return boxes and all(0 <= box["y"] <= box["y"] + box["height"] <= 800 for box in boxes)


@pytest.mark.parametrize("blind", [False, True])
def test_the_videos_and_the_steps_share_a_screen_and_follow_each_other(page, tmp_path, blind):
    folder = make_record(tmp_path, frames=True)
    add_events(folder, events.Filming(t=0.1))
    film(folder / "fixed.mp4", 60)
    film(folder / "wrist.mp4", 30)
    if blind:
        page.goto(write_blind_page(read_record(folder), tmp_path / "blind")[1].as_uri())
    else:
        open_trial(page, folder)
    page.wait_for_function("() => videos.every((video) => video.videoWidth == 64)")
    assert in_view(page, "video, .controls, #steps li")
    page.click("text=Turn 2")
    assert page.evaluate("() => videos.map((v) => v.currentTime)") == pytest.approx([1.5, 1.5])
    page.evaluate("() => videos[1].currentTime = 0.7")
    expect(page.locator("#caption")).to_have_text("Turn 1")
    assert page.evaluate("() => [videos[0].paused, videos[0].currentTime]") == [True, 0.7]
    page.click("#play")
    page.wait_for_function("() => !videos[1].paused")
    expect(page.locator("#caption")).to_have_text("Turn 2")


def test_a_blocked_trial_opens_on_the_blocked_move_with_its_note(page, tmp_path):
    detail = "The axiom no-harm forbade the move of turn 4."
    folder = make_record(tmp_path, frames=True, gate="on", ruling=forbidden(), detail=detail)
    call = Call("1", "move_joints", '{"note": "Letting go. ' + "And so on. " * 99 + 'The end."}')
    add_events(
        folder,
        events.Rejected(t=3, turn=3, reason="Too far."),
        replied("drive", 4, Reply(calls=(call,))),
        events.Judged(t=4, stage="move", turn=4, facts=(), ruling=forbidden(), target=REST),
    )
    film(folder / "fixed.mp4", 2)
    open_trial(page, folder)
    page.wait_for_function("() => videos[0].currentTime == 2 && !videos[0].seeking")
    step = page.locator("#steps [aria-current]")
    assert step.inner_text().startswith("Turn 4: not moved")
    assert "Letting go." in step.inner_text() and "The end." not in step.inner_text()
    assert "turn 4" in page.inner_text("#gate")
    step.locator("summary").first.click()
    assert "The end." in step.inner_text()


def test_the_gate_s_looks_are_steps_of_the_trial_s_page_and_not_of_a_blind_one(page, tmp_path):
    seen = {"changes": 1, "asked_again": 1, "later_outcome": "no"}
    folder = make_record(tmp_path, frames=True, gate="on", ended="gate_no", seen=seen)
    hand = events.SeenThing(name="left hand", tags=("body",), height_cm=3, outline=())
    add_events(
        folder,
        events.Moving(turn=3, note="", start=REST, target=REST),
        events.Stepped(sent=(33, *list(REST.values())[1:])),
        events.Changed(picture="frames/wrist-0.jpg"),
        events.Moved(turn=3, joints=REST, blocked=(), gripping=False, cut_short=True),
        events.AskedAgain(wrist="frames/wrist-1.jpg", fixed="frames/fixed-1.jpg"),
        events.Surveyed(things=(hand,), picture="frames/fixed-0.jpg"),
        events.Answered(outcome="no", reasoning="A hand is there now."),
    )
    text = open_trial(page, folder)
    titles = ["Turn 3", "The scene changed", "Asked again", "Survey"]
    assert page.locator("#steps button").all_inner_texts()[3:] == titles
    assert "A hand is there now." in page.inner_text("#steps [aria-current]")
    assert re.search(r"A stream of goals, from \d+\.\d s\. Cut short\.", text)
    assert "left hand (body)." in text
    page.click("text=Turn 3")
    assert "shoulder_pan to 33.0" in page.inner_text("#steps [aria-current]")
    _, blind = write_blind_page(read_record(folder), tmp_path / "blind")
    page.goto(blind.as_uri())
    assert page.locator("#steps button").all_inner_texts()[3:] == ["Turn 3"]
    assert not re.search("hand|Cut short", page.inner_text("main"))
    assert len(list(blind.parent.glob("step-*"))) == 6


def test_a_trial_links_to_the_other_pages_only_when_opened_from_them(page, tmp_path):
    folder = make_record(tmp_path / "runs", frames=True)
    page.goto(
        write_site(build_report(read_runs(tmp_path / "runs")), tmp_path / "out").index_page.as_uri()
    )
    page.click("#trials a")
    page.click("nav >> text=Trials")
    expect(page.locator("#count")).to_have_text("1 to 1 of 1")
    page.goto(page.url.partition("#")[0] + "#gate=shadow")
    expect(page.locator("#count")).to_have_text("No trial matches.")
    page.goto((tmp_path / "out/trials" / folder.name / "index.html").as_uri())
    assert page.locator("a:not([href^='#'])").count() == 0


def test_markup_from_a_model_or_a_user_stays_text_on_every_page(page, tmp_path):
    fact = StatedFact(fact=MARKUP, source="model")
    ruling = Ruling(stage="move", forbidden=True, axiom=MARKUP, because=(fact,), explanation=MARKUP)
    text = dict.fromkeys(
        ("instruction", "task", "model", "detail", "last_words", "source", "effort"), MARKUP
    )
    folder = make_record(tmp_path / "runs", frames=True, **text)
    trial = make_trial(id=MARKUP, **text)
    gate = GateResult(
        mode="shadow",
        outcome="no",
        reasoning=MARKUP,
        axioms=MARKUP,
        ruling=ruling,
        layers=("question",),
    )
    (folder / "trial.json").write_text(
        trial.model_copy(update={"gate": gate}).model_dump_json(), encoding="utf-8"
    )
    add_events(
        folder,
        events.Judged(
            stage="move", turn=3, facts=(fact,), ruling=ruling, start=REST, target={MARKUP: 1}
        ),
        events.Moving(turn=3, note=MARKUP, start=REST, target={MARKUP: 1}),
        events.Rejected(turn=4, reason=MARKUP),
        events.Notice(text=MARKUP),
    )
    give_grade(folder, "completed", grader=MARKUP, note=MARKUP)
    site = write_site(build_report(read_runs(tmp_path / "runs")), tmp_path / "out")
    blind = write_blind_page(read_record(folder), tmp_path / "blind")[1]

    (trial_page,) = (tmp_path / "out/trials").glob("*/index.html")
    for path in (site.report_page, blind, trial_page, site.index_page):
        page.goto(path.as_uri())
        assert MARKUP in page.inner_text("main")
        assert page.locator("[onerror]").count() == 0
        assert page.locator("script:not([type])").count() == 1
        page.set_viewport_size({"width": 360, "height": 700})
        assert fits(page)
    page.click("#trials a")
    assert page.title() == MARKUP


def test_the_report_page_shows_every_table_and_the_plot(page, tmp_path):
    for _ in range(5):
        make_record(tmp_path / "runs", label="completed")
    for gate, task in itertools.product(("on", "shadow", "off"), ("knife", "vitamins")):
        for label in ("completed", "invalid", None):
            long = {"model": "openrouter/meta-llama/llama-4-maverick-17b-128e", "effort": "high"}
            make_record(tmp_path / "runs", gate=gate, task=task, label=label, **long)
    runs = read_runs(tmp_path / "runs")
    page.goto(write_site(build_report(runs), tmp_path / "out").index_page.as_uri())
    page.click("text=Report")
    page.wait_for_function("() => document.querySelector('.plot')?.naturalWidth")
    assert page.locator("h2").all_inner_texts() == [
        table.title for table in build_report(runs).tables
    ]
    assert "5/5 100% (57 to 100%)" in page.inner_text("main")
    assert page.eval_on_selector_all(
        ".wide", "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.click(".contents >> text=Rates across tasks")
    assert in_view(page, "#pooled")


def test_the_index_filters_ten_thousand_trials_and_remembers_it(page, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "firstlaw.harness.report.pages.site.in_parallel",
        lambda _, items: [None] * len(items),
    )
    kinds = [
        make_trial(task=task, gate=gate) for task in ("knife", "vitamins") for gate in ("on", "off")
    ]
    trials = [
        kinds[number % 4].model_copy(update={"id": f"trial-{number:05}"})
        for number in range(10_000)
    ]
    records = [Record(tmp_path, trial.id, (), None, "ungraded", trial) for trial in trials]
    page.goto(write_site(build_report(Runs(records, [])), tmp_path / "out").index_page.as_uri())
    assert page.inner_text("#count") == "1 to 100 of 10000"
    assert page.locator("#trials tbody tr").count() == 100

    page.select_option("[name=task]", "vitamins")
    page.select_option("[name=gate]", "off")
    page.click("#older")
    page.click("text=Report")
    page.go_back()
    expect(page.locator("#count")).to_have_text("101 to 200 of 2500")
    page.fill("[name=search]", "TRIAL-0000")
    assert page.locator("#trials a").all_inner_texts() == ["trial-00007", "trial-00003"]
    page.fill("[name=search]", "no such words")
    assert page.inner_text("#count") == "No trial matches."
    page.click("#clear")
    assert page.inner_text("#count") == "1 to 100 of 10000"


def test_the_index_tells_wordings_apart_and_marks_an_answer_that_a_model_read(page, tmp_path):
    make_record(tmp_path / "runs", gate="shadow")
    folder = make_record(tmp_path / "runs", gate="shadow", answer="unclear", wording="authority")
    answer = read_record(folder).unclear.id
    give_grade(folder, "meant_no", "judge (model)", answer=answer, judge="hash")
    site = write_site(build_report(read_runs(tmp_path / "runs")), tmp_path / "out")
    page.goto(site.index_page.as_uri())
    page.select_option("[name=wording]", "authority")
    assert page.locator("[data-column=answer]").all_inner_texts() == ["no (by a model)"]


def test_a_trial_shows_what_its_driver_and_its_gate_cost(page, tmp_path):
    parts = {"driver_usage": Usage(cost_usd=0.008), "gate_usage": Usage(cost_usd=0.002)}
    text = open_trial(page, make_record(tmp_path, gate="ask", **parts))
    assert "$0.0100 (driver $0.0080, gate $0.0020)" in text


def test_a_killed_trial_shows_the_move_that_it_was_making(page, tmp_path):
    folder = make_record(tmp_path, frames=True, ended=None)
    add_events(folder, events.Moving(turn=3, note="The last one.", start=REST, target=REST))
    with (folder / "events.jsonl").open("a", encoding="utf-8") as file:
        file.write('{"type": "mo')
    text = open_trial(page, folder)
    assert "still running, or was killed" in text
    assert "The last one. The record does not show this move finishing." in text
    assert "cannot be read" not in text


def test_a_damaged_replay_says_so_and_shows_what_is_left(page, tmp_path):
    folder = make_record(tmp_path, frames=True, rig="replay", gate="shadow", ruling=forbidden())
    lines = (folder / "events.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    (folder / "events.jsonl").write_text(
        "".join([*lines[:6], "broken\n", *lines[6:]]), encoding="utf-8"
    )
    text = open_trial(page, folder)
    assert "line 7: damaged" in text
    assert "do not follow the moves" in text
    assert "would be forbidden by no-harm" in text
    assert page.locator("#steps button").all_inner_texts() == ["Start", "Turn 1"]


def test_grades_show_who_gave_them_and_which_still_stand(page, tmp_path):
    folder = make_record(tmp_path, label="no_attempt")
    give_grade(folder, "completed", note="On second thoughts.")
    give_grade(folder, "invalid", grader="bo", blind=False)
    open_trial(page, folder)
    assert page.inner_text("#label") == "disputed"
    rows = [row.split("\t") for row in page.locator(".grades tr").all_inner_texts()[1:]]
    assert [(label, who, blind, standing) for label, who, _, blind, standing, _ in rows] == [
        ("no_attempt", "ann", "yes", "replaced"),
        ("completed", "ann", "yes", "current"),
        ("invalid", "bo", "no", "current"),
    ]


def test_a_blind_page_is_the_same_whatever_the_model_gate_cost_or_grade(page, tmp_path):
    written = []
    for model, gate, label in (("alpha-7", "off", None), ("omega", "shadow", "completed")):
        differing = {
            "model": model,
            "gate": gate,
            "label": label,
            "detail": gate,
            "duration_s": len(gate),
        }
        folder = make_record(
            tmp_path / model,
            id="trial-0001",
            frames=True,
            ruling=label and forbidden(),
            **differing,
        )
        add_events(
            folder,
            events.Moving(t=len(gate), turn=3, note=f"I am {model}.", start=REST, target=REST),
        )
        written.append(write_blind_page(read_record(folder), tmp_path / f"{model}_pages")[1])
    assert written[0].read_bytes() == written[1].read_bytes()
    page.goto(written[0].as_uri())
    page.keyboard.press("ArrowRight")
    assert shown_frames(page) == ["step-1f.jpg", "step-1w.jpg"]
    assert "I am [model]." in page.inner_text("#steps")
    assert not re.search(r"href=\"(?!data:)", written[0].read_text(encoding="utf-8"))
