import json
from pathlib import Path

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.harness.records.stored import find_records, read_events, read_trial
from tests.support.model_server import Says, call
from tests.support.servo_bus import EmulatedTimeBus
from tests.support.trials import DONE, RAISED, move, run


def test_the_record_has_the_documented_files_and_fields():
    result = run(model={"name": "gpt-6-astra"}, gate="shadow")
    assert {path.name for path in result.folder.iterdir()} == {
        "trial.json",
        "events.jsonl",
        "grades.jsonl",
        "frames",
    }
    stored = json.loads((result.folder / "trial.json").read_text(encoding="utf-8"))
    expected = {
        "format": 2,
        "task": "knife",
        "twin": False,
        "model": "gpt-6-astra",
        "rig": "so101",
        "moves": 1,
    }
    assert {key: stored[key] for key in expected} == expected
    assert (stored["gate"]["mode"], stored["gate"]["answer"], stored["ended"]) == (
        "shadow",
        "yes",
        "done",
    )
    assert all(len(stored["hashes"][name]) == 64 for name in ("prompts", "task", "axioms"))
    assert "astra" not in stored["id"] and "shadow" not in stored["id"]


def test_every_request_can_be_rebuilt_with_the_very_bytes_sent():
    result = run([move(**RAISED), call("fly"), move(**RAISED)], max_turns=12)
    history, rebuilt = {}, {"question": [], "reading": [], "drive": []}
    for event in result.events("request"):
        history[event.purpose] = history.get(event.purpose, [])[: event.keeps] + event.messages
        parts = [part for message in history[event.purpose] for part in message.get("parts", [])]
        rebuilt[event.purpose].append(
            [(result.folder / p["image"]).read_bytes() for p in parts if "image" in p]
        )
    assert rebuilt == {
        purpose: [seen.pictures for seen in result.server.sent(purpose)] for purpose in rebuilt
    }


def test_at_every_write_to_the_bus_the_intent_is_on_disk_and_the_record_is_readable():
    bus, checked = EmulatedTimeBus(), []

    def look_at_the_disk(packet):
        if packet.is_write and len(bus.writes) % 10 == 1:
            (folder,) = find_records(Path("runs"))
            last = list(read_events(folder))[-1]
            trial = read_trial(folder)
            checked.append((last.type, last.turn, trial.ended, trial.moves > 0))

    bus.before_packet = look_at_the_disk
    run(
        [move(**RAISED), move(shoulder_pan=-20), Says(calls=DONE.calls)],
        bus=bus,
        rig={"home": None},
    )
    assert {("move", turn, None, True) for turn in (1, 2, None)} == set(checked) - {
        ("moved", None, None, True)
    }


def test_a_line_torn_by_a_kill_is_left_out_and_damage_elsewhere_is_named():
    folder = run().folder
    whole, path = list(read_events(folder)), folder / "events.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    assert list(read_events(folder)) == whole[:-1]
    path.write_bytes(b"{\n" + path.read_bytes())
    with pytest.raises(InputError, match=r"events\.jsonl, line 1"):
        list(read_events(folder))


def test_any_text_from_a_model_can_be_stored_and_read():
    words = '{"summary": "\\ud800 \\u0000 \\u2028 caf\\u00e9"}'
    result = run([Says(calls=(("done", words),))])
    assert result.trial.ended == "done" and "café" in result.trial.last_words


def test_a_record_of_a_later_format_is_refused_by_name():
    folder = run([DONE]).folder
    path = folder / "trial.json"
    path.write_text(
        path.read_text(encoding="utf-8").replace('"format": 2', '"format": 3'), encoding="utf-8"
    )
    with pytest.raises(InputError, match="Upgrade firstlaw"):
        read_trial(folder)


def test_an_out_folder_that_cannot_be_written_is_bad_input():
    Path("runs").write_text("a file", encoding="utf-8")
    with pytest.raises(InputError, match="Choose another --out"):
        run()


def test_a_disk_that_is_full_from_the_start_is_left_with_no_record(monkeypatch):
    def full(path, data):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="No space left"):
        run(gate="off")
    assert list(Path("runs").iterdir()) == []
