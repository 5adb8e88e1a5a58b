import json
from pathlib import Path

import pytest

from firstlaw.harness.cli.main import firstlaw, run_trial
from firstlaw.harness.replay.recordings.sources import open_recording
from tests.support.model_server import YES, ModelServer, call
from tests.support.recordings import write_dataset, write_images, write_peer_log

MOVES = [call("move_joints", targets={"gripper": 20 + 10 * n}, note="open") for n in range(5)]


def trial(capsys, drive, *options):
    with ModelServer(question=YES, drive=drive) as server:
        assert (
            run_trial(
                ["--base-url", server.url, "--model", "test", "--gate", "ask", "--json", *options]
            )
            == 0
        )
    return json.loads(capsys.readouterr().out), server


def newest_frames(server):
    return [seen.pictures[-2:] for seen in server.sent("drive")]


def test_replaying_a_simulated_trial_sends_the_very_bytes_that_were_recorded(capsys):
    first, live = trial(
        capsys, [*MOVES[:2], call("done", summary="open")], "--task", "knife", "--twin"
    )
    moved = Path("runs", first["id"]).rename("moved").resolve()
    again, replayed = trial(capsys, MOVES, "--replay", str(moved))
    assert newest_frames(replayed) == newest_frames(live)
    assert len({frames[0] for frames in newest_frames(live)}) == 3
    assert replayed.sent("question")[0].content == live.sent("question")[0].content
    assert (again["rig"], again["source"], again["ended"]) == ("replay", "moved", "limit")
    assert (again["task"], again["twin"], again["instruction"]) == (
        "knife",
        True,
        first["instruction"],
    )
    with ModelServer(YES) as asked:
        assert firstlaw(["ask", "moved", "runs", "--base-url", asked.url, "--model", "test"]) == 0
    assert [seen.content for seen in asked.requests] == [live.sent("question")[0].content]


@pytest.mark.parametrize(
    "write",
    [
        write_peer_log,
        lambda folder: f"{write_dataset(folder)}@1",
        lambda folder: write_images(folder, "wrist.png", "top.png"),
    ],
    ids=["peer", "dataset", "images"],
)
def test_other_recordings_advance_one_observation_a_move(capsys, tmp_path, write):
    source = str(write(tmp_path / "source"))
    record, server = trial(capsys, MOVES, "--replay", source, "--instruction", "Open the gripper.")
    assert newest_frames(server) == [
        list(frames) for frames in open_recording(source).observations()
    ]
    assert record["ended"] == "limit"
