"""firstlaw beside Inspect Robots 0.60, in one run: two 640x480 photographs with a camera's noise,
40 swings of 30 degrees, and a loopback server that answers at once on the Responses API. The
whole gate is on, with a taught layout.

The peer drives a stand-in arm that costs it nothing, and skips its sleeps. One row runs firstlaw
on the same terms. In all the others it is the `run-trial` command in real time, reading and
writing the emulated serial bus 40 times a second, with image files for cameras; real cameras and
their video would add to its CPU. The billed input follows OpenAI's documented cache rules, with
4 characters a token and 360 tokens a frame. The peer's environment is made on first use, which
needs Python 3.12 and about 6 GB.

A third of firstlaw's start, and 18 MiB of its memory, is importing the `openai` package. At a
terminal that happens during the wait for `go`. Most of its CPU on the serial bus is the control
loop, whose 25 ms tick bounds a stop. Over 40% of its install is OpenCV and PyAV.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.billing import billed_input_tokens
from firstlaw.harness.rigs.file import read_rig_file
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.rigs.taught import save_layout
from firstlaw.harness.tasks.task import load_task
from firstlaw.robots.joints import JOINTS
from firstlaw.robots.layout import upright_box
from tests.support.bench_rig import bench_rig
from tests.support.model_server import YES, ModelServer, Says, call
from tests.support.trials import NO_HAZARD

PEER = ("inspect-robots==0.60.0", "inspect-robots-agent==0.28.0", "inspect-robots-so101==0.4.0")
LEROBOT = "lerobot[feetech]==0.6.1"
PHOTOGRAPHS = ("coffee.png", "motorcycle_left.png")
MODEL = "gpt-6-astra"
TASK = "chocolate"
SLOW_REPLY_S = 2.0
SWING_DEG = 30
HERE = Path(__file__).parent
ROOT = HERE.parent


class Measured(NamedTuple):
    start_s: float
    reaction_s: float
    cpu_a_turn_s: float
    upload_mb: float
    disk_mb: float
    memory_mib: float
    halfway_memory_mib: float
    billed_tokens: int


class Driver:
    """Swings the arm to and fro, and notes the process's CPU time and memory at each turn."""

    def __init__(self, moves, names, delay_s=0.0, swing_deg=SWING_DEG):
        self.moves, self.names, self.delay_s, self.swing_deg = moves, names, delay_s, swing_deg
        self.process, self.replied_at, self.cpu_s, self.memory_mib = None, [], [], []

    def __call__(self, seen):
        turn, proc = len(self.replied_at), Path(f"/proc/{self.process.pid}")
        ticks = sum(map(int, (proc / "stat").read_text().split()[13:15]))
        peak_kib = int((proc / "status").read_text().split("VmHWM:")[1].split()[0])
        self.cpu_s.append(ticks / os.sysconf("SC_CLK_TCK"))
        self.memory_mib.append(peak_kib / 1024)
        pan, lift, elbow = self.names
        step = self.swing_deg / 6
        targets = {
            pan: self.swing_deg * (turn % 2 - 0.5),
            lift: -60 + turn % 3 * step,
            elbow: 30 - turn % 4 * step,
        }
        if pan.isdigit():
            targets[lift] += 60  # The peer's stand-in starts at zero.
        reply = call(
            "move_joints",
            targets=targets,
            note="Swinging across to look at the other side of the table.",
        )
        time.sleep(self.delay_s)
        self.replied_at.append(time.monotonic())
        return reply if turn < self.moves else call("done", summary="Swung.", hindsight="None.")


def measure(server, driver, command, folder, sent_at, spared_cpu_s=lambda: 0):
    began = time.monotonic()
    environment = {name: value for name, value in os.environ.items() if "API_KEY" not in name} | {
        "LOCAL_KEY": "none"
    }
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    driver.process = subprocess.Popen(command, cwd=folder, env=environment, **quiet)
    said = driver.process.communicate()[0].decode()
    if driver.process.returncode or len(driver.replied_at) != driver.moves + 1:
        raise SystemExit(f"The trial did not run to its end:\n{said}")
    sent = np.array(sent_at())
    files = [
        path for path in (folder / "runs").rglob("*") if path.is_file() and path.suffix != ".mp4"
    ]
    return Measured(
        start_s=server.requests[0].at - began,
        reaction_s=median(sent[np.searchsorted(sent, at)] - at for at in driver.replied_at[:-1]),
        cpu_a_turn_s=(driver.cpu_s[-1] - driver.cpu_s[0] - spared_cpu_s()) / driver.moves,
        upload_mb=sum(len(seen.content) for seen in server.requests) / 1e6,
        disk_mb=sum(path.stat().st_size for path in files) / 1e6,
        memory_mib=driver.memory_mib[-1],
        halfway_memory_mib=driver.memory_mib[driver.moves // 2],
        billed_tokens=billed_input_tokens(seen.body for seen in server.requests),
    )


def run_peer(peer, frames, moves):
    driver = Driver(moves, "012")
    with tempfile.TemporaryDirectory() as scratch, ModelServer(driver) as server:
        folder = Path(scratch)
        np.save(folder / "frames.npy", frames[..., ::-1])
        command = [peer / "bin/python", HERE / "peer_trial.py", "frames.npy", "stats.json"]
        command += ["--instruction", load_task(TASK, twin=True).instruction]
        command += ["--max-steps", "50000", "--log-dir", "runs"]
        for option in (
            f"model={MODEL}",
            f"base_url={server.url}",
            "api_key_env=LOCAL_KEY",
            "wire=responses",
        ):
            command += ["-P", option]

        def stats():
            return json.loads((folder / "stats.json").read_text())

        return measure(
            server,
            driver,
            command,
            folder,
            lambda: stats()["sent_at"],
            lambda: stats()["camera_cpu_s"],
        )


def run_firstlaw(frames, moves, delay_s=0.0, swing_deg=SWING_DEG):
    """Also returns the wait from the first request to the first write on the bus."""
    driver = Driver(moves, JOINTS[:3], delay_s, swing_deg)
    gate = {
        "question": Says(YES.text, delay_s=delay_s),
        "reading": Says(json.dumps(NO_HAZARD), delay_s=delay_s),
    }
    height, width, _ = frames[0].shape
    cameras = {
        name: {"source": f"{name}.png", "width": width, "height": height}
        for name in ("wrist", "fixed")
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        bench_rig(scratch, cameras=cameras) as (rig, bus),
    ):
        for name, frame in zip(("wrist", "fixed"), frames, strict=True):
            cv2.imwrite(f"{scratch}/{name}.png", frame)
        teach(rig)
        with ModelServer(drive=driver, **gate) as server:
            command = [Path(sys.executable).with_name("run-trial"), "--go", "--gate", "on"]
            command += ["--task", TASK, "--twin", "--max-turns", str(moves + 1), "--budget", "1000"]
            command += ["--model", MODEL, "--base-url", server.url, "--api", "responses"]
            measured = measure(
                server, driver, command, Path(scratch), lambda: [p.time_s for p in bus.writes]
            )
        return measured, bus.writes[0].time_s - server.requests[0].at


def run_stand_in(frames, moves):
    driver = Driver(moves, JOINTS[:3])
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer(drive=driver, question=YES, reading=NO_HAZARD) as server,
    ):
        folder = Path(scratch)
        np.save(folder / "frames.npy", frames)
        command = [sys.executable, HERE / "stand_in_trial.py", "frames.npy", "stats.json"]
        command += [TASK, MODEL, server.url, str(moves + 1)]
        return measure(
            server, driver, command, folder, lambda: json.loads((folder / "stats.json").read_text())
        )


def teach(rig):
    """Save the simulator's layout as a taught one, so that each move is checked."""
    task, file = load_task(TASK, twin=True), read_rig_file(rig)
    boxes = sim_rig(task).simulator.layout().items()
    layout = {
        name: upright_box(box.centre_m, abs(box.rotation) @ box.half_size_m, 0)
        for name, box in boxes
    }
    save_layout(file, file.load_calibration().digest, task, layout)


def peer_environment(folder):
    if not (folder / "photographs").exists():
        python = shutil.which("python3.12") or sys.exit("The peer needs python3.12.")
        subprocess.run([python, "-m", "venv", folder], check=True)
        pip = [folder / "bin/python", "-m", "pip", "install", "-q"]
        subprocess.run([*pip, *PEER, LEROBOT], check=True)
        subprocess.run(
            [*pip, "--no-deps", "--target", folder / "photographs", "scikit-image==0.26.0"],
            check=True,
        )
    return folder.absolute()


def photographs(peer, size=(640, 480)):
    """With a camera's noise, which is what makes a frame costly to compress."""
    images = [cv2.imread(str(peer / "photographs/skimage/data" / name)) for name in PHOTOGRAPHS]
    clean = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_LANCZOS4) for each in images])
    noisy = clean + np.random.default_rng(0).normal(0, 2, clean.shape)
    return noisy.clip(0, 255).round().astype(np.uint8)


def lerobot_import_s(peer):
    timed = (
        "import time; t = time.monotonic(); import lerobot.robots.so_follower;"
        "print(time.monotonic() - t)"
    )
    return median(
        float(subprocess.check_output([peer / "bin/python", "-c", timed])) for _ in range(3)
    )


def installed_mb(environment):
    """Without pip and setuptools, which a new environment brings along."""
    (packages,) = environment.glob("lib/python*/site-packages")
    brought = ("pip", "setuptools", "pkg_resources")
    ours = [path for path in packages.iterdir() if not path.name.startswith(brought)]
    files = (file for path in ours for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6


def our_installed_mb():
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "venv", scratch], check=True)
        subprocess.run(
            ["git", "checkout-index", "--all", f"--prefix={scratch}/source/"], cwd=ROOT, check=True
        )
        subprocess.run(
            [f"{scratch}/bin/python", "-m", "pip", "install", "-qq", f"{scratch}/source"],
            check=True,
        )
        return installed_mb(Path(scratch))


def row(what, peer, ours, unit, goal, digits=1):
    ratio = peer / ours
    verdict = f"{goal}x" + ("" if ratio >= goal else ", not met") if goal else "none"
    print(
        f"| {what} | {peer:,.{digits}f} {unit} | {ours:,.{digits}f} {unit} "
        f"| {ratio:.1f}x | {verdict} |",
        flush=True,
    )


def add_peer_option(parser):
    parser.add_argument(
        "--peer", type=Path, default=ROOT / ".venv-peer", help="the peer's environment"
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    add_peer_option(parser)
    parser.add_argument("--moves", type=int, default=40)
    args = parser.parse_args(arguments)
    peer = peer_environment(args.peer)
    frames = photographs(peer)
    short_runs = [
        (run_peer(peer, frames, 1).start_s, run_firstlaw(frames, 1)[0].start_s) for _ in range(5)
    ]
    peer_start_s, our_start_s = map(median, zip(*short_runs, strict=True))
    theirs, (ours, _) = run_peer(peer, frames, args.moves), run_firstlaw(frames, args.moves)
    beyond = run_firstlaw(frames, 1, SLOW_REPLY_S)[1] / SLOW_REPLY_S - 1

    stand_in = run_stand_in(frames, args.moves)
    print("| What a user waits or pays for | Peer | firstlaw | Ratio | Goal |")
    print("| --- | --- | --- | --- | --- |")
    with_lerobot_s = peer_start_s + lerobot_import_s(peer)
    row("Start to first request, lerobot's import included", with_lerobot_s, our_start_s, "s", 5, 2)
    row("Reply to first motor command", theirs.reaction_s * 1000, ours.reaction_s * 1000, "ms", 5)
    their_ms, stand_in_ms, our_ms = (each.cpu_a_turn_s * 1000 for each in (theirs, stand_in, ours))
    row("Harness CPU a turn, both on a stand-in arm", their_ms, stand_in_ms, "ms", 5)
    row("The same, with firstlaw on the serial bus", their_ms, our_ms, "ms", 5)
    row("Upload a trial", theirs.upload_mb, ours.upload_mb, "MB", 8)
    row("Disk a trial, without video", theirs.disk_mb, ours.disk_mb, "MB", 8)
    row("Peak memory", theirs.memory_mib, ours.memory_mib, "MiB", 4, 0)
    goal = "under 5%" + ("" if beyond < 0.05 else ", not met")
    print(
        f"| Wait added by the gate, with replies of {SLOW_REPLY_S:g} s | has no gate "
        f"| {beyond:.1%} | | {goal} |"
    )
    row("Install, with lerobot for the peer", installed_mb(peer), our_installed_mb(), "MB", 8, 0)
    billed = theirs.billed_tokens, ours.billed_tokens
    row("Input billed a trial (estimate)", *billed, "tokens", None, 0)
    grew = [f"{each.memory_mib - each.halfway_memory_mib:.0f} MiB" for each in (theirs, ours)]
    print(
        f"\nOver the second half of the trial, the peer's peak memory grew by {grew[0]} "
        f"and firstlaw's by {grew[1]}."
    )
    print(f"Without lerobot's import, the peer's first request left after {peer_start_s:.2f} s.")


if __name__ == "__main__":
    main()
