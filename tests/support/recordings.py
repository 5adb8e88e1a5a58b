"""Small recordings of each kind. A picture is one grey level, by which a test knows it."""

import hashlib
import io
import json

import arro3.core
import arro3.io
import av
import numpy as np
import PIL.ExifTags
import PIL.Image

from firstlaw.harness.records.events import Observed, Started
from firstlaw.harness.records.schema import GateResult, Hashes, Trial
from firstlaw.robots.joints import Pose

START = Pose(5, -90, 80, 60, -20, 40)
LOW, HIGH = Pose(-90, -100, -90, -90, -150, 0), Pose(90, 100, 90, 90, 150, 100)
FIXED_IS_BRIGHTER_BY = 100
WRISTS = ("wrist", "handeye", "gripper", "phone")


def picture(level, kind="PNG"):
    file = io.BytesIO()
    PIL.Image.new("RGB", (32, 24), (level,) * 3).save(file, kind)
    return file.getvalue()


def level_of(data):
    return round(np.asarray(PIL.Image.open(io.BytesIO(data)).convert("L")).mean())


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_images(folder, *names):
    """The nth name gets grey level n."""
    for level, name in enumerate(names):
        put(folder / name, picture(level))
    return folder


def write_record(folder, levels=(10,), gate="off", **fields):
    defaults = {
        "id": folder.name,
        "task": None,
        "twin": False,
        "instruction": "Lift the cup.",
        "model": "driver",
    }
    fields = {**defaults, "rig": "sim", "ended": "done", "moves": len(levels) - 1, **fields}
    trial = Trial(
        started="2027-01-01T00:00:00Z",
        gate=GateResult(mode=gate),
        hashes=Hashes(prompts="0"),
        **fields,
    )
    put(folder / "trial.json", trial.model_dump_json())
    limits = {
        "low": LOW._asdict(),
        "high": HIGH._asdict(),
        "found": START._asdict(),
        "rest": START._asdict(),
    }
    events = [Started(**limits, table_z_m=-0.01, table_measured=True, speed_deg_s=45)]
    for index, level in enumerate(levels):
        names = {camera: f"frames/{camera}-{index}.jpg" for camera in ("wrist", "fixed")}
        put(folder / names["wrist"], picture(level, "JPEG"))
        put(folder / names["fixed"], picture(level + FIXED_IS_BRIGHTER_BY, "JPEG"))
        events.append(Observed(index=index, joints=START._asdict(), tool_mm=(0, 0, 0), **names))
    put(folder / "events.jsonl", "".join(event.model_dump_json() + "\n" for event in events))
    return folder


def write_video(path, levels, fps=10, rotation=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "mpeg4", rate=fps, options={"g": "4", "qmin": "1", "qmax": "1"}
        )
        stream.codec_context.width, stream.codec_context.height = 32, 24
        if rotation:
            stream.set_display_rotation(rotation)
        for level in levels:
            container.mux(
                stream.encode(
                    av.VideoFrame.from_ndarray(np.full((24, 32, 3), level, np.uint8), "rgb24")
                )
            )
        container.mux(stream.encode())
    return path


def write_parquet(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    arro3.io.write_parquet(arro3.core.Table.from_pydict(columns), path)


def episode_levels(episode, camera):
    return [
        episode % 4 * 30 + frame * 8 + (camera not in WRISTS) * FIXED_IS_BRIGHTER_BY
        for frame in range(3)
    ]


def write_dataset(folder, version="v3.0", episodes=3, cameras=("wrist", "front"), **info):
    """Episodes of three frames at 10 a second, with the levels of `episode_levels`."""
    keys = {f"observation.images.{camera}": camera for camera in cameras}
    features = {"action": {"dtype": "float32"}, **{key: {"dtype": "video"} for key in keys}}
    write = _write_v3 if version == "v3.0" else _write_v2
    info = {
        "codebase_version": version,
        "fps": 10,
        "features": features,
        **write(folder, range(episodes), keys),
        **info,
    }
    put(folder / "meta/info.json", json.dumps(info))
    return folder


def _write_v2(folder, episodes, keys):
    template = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
    rows = [{"episode_index": n, "tasks": [f"Task {n}."], "length": 3} for n in episodes]
    put(folder / "meta/episodes.jsonl", json_lines(rows))
    for n in episodes:
        for key, camera in keys.items():
            name = template.format(episode_chunk=n // 2, video_key=key, episode_index=n)
            write_video(folder / name, episode_levels(n, camera))
    return {
        "chunks_size": 2,
        "video_path": template,
        "data_path": "data/episode_{episode_index:06d}.parquet",
    }


def _write_v3(folder, episodes, keys):
    template = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
    numbers, zeros = np.array(episodes), np.zeros(len(episodes), int)
    texts = arro3.core.Array([f"Task {n}." for n in episodes], arro3.core.DataType.string())
    tasks = arro3.core.list_array(np.arange(len(episodes) + 1, dtype=np.int32), texts)
    columns = {"episode_index": numbers, "tasks": tasks, "length": zeros + 3}
    for column in ("data", *(f"videos/{key}" for key in keys)):
        columns |= {f"{column}/chunk_index": zeros, f"{column}/file_index": zeros}
    for key, camera in keys.items():
        columns[f"videos/{key}/from_timestamp"] = numbers * 0.3
        levels = [level for n in episodes for level in episode_levels(n, camera)]
        write_video(folder / template.format(video_key=key, chunk_index=0, file_index=0), levels)
    write_parquet(folder / "meta/episodes/chunk-000/file-000.parquet", columns)
    return {
        "video_path": template,
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
    }


def write_peer_log(
    folder, wire="chat", stored=False, epochs=1, bound=180, cameras=("wrist", "fixed")
):
    """Frames at steps 0, 5 and 10, of level 20 x epoch + step. A `wire` of None captures none."""
    trials = [
        _write_peer_trial(folder, epoch, wire, stored, bound, cameras) for epoch in range(epochs)
    ]
    scene = {
        "scene_id": "scene-0",
        "instruction": "put the spoon in the cup",
        "epochs": [{}] * epochs,
        "termination_reasons": ["done"] * epochs,
        "trial_metadata": [pointers for pointers, _ in trials],
        "policy_transcripts": [transcript for _, transcript in trials],
    }
    spec = {
        "created": "2027-01-01",
        "policy": "agent",
        "embodiment": "so_arm",
        "inspect_robots_version": "0.60.0",
    }
    stats = {"frames_dir": "C:\\logs\\frames\\run" if stored else None}
    log = {
        "version": 1,
        "eval": {**spec, "policy_config": {"model": "mock"}},
        "stats": stats,
        "samples": [scene],
    }
    return put(folder / "adhoc_1.json", json.dumps(log, indent=2))


def _write_peer_trial(folder, epoch, wire, stored, bound, cameras):
    state = {"text": f"Current observation.\nstate[joint_pos]: {[float(angle) for angle in START]}"}
    tools = [{"description": f"Per-dimension bounds: 0: [-{bound}, {bound}], 5: [0, 100]."}]
    parts, calls, transcript = (
        [],
        [],
        [{"role": "tool", "content": "executing move_joints over 5 steps"}],
    )
    for step in (0, 5, 10):
        for camera in cameras:
            level = 20 * epoch + step + (camera != "wrist") * FIXED_IS_BRIGHTER_BY
            digest = hashlib.sha256(picture(level)).hexdigest()
            url, label = (
                f"data:image/png;base64,$blob:{digest}",
                {"text": f"camera '{camera}' (step {step}):"},
            )
            parts += [
                label,
                {"type": "image", "image_url": {"url": url} if wire == "chat" else url},
            ]
            transcript.append({"role": "user", "content": [label]})
            if wire:
                put(folder / f"wire/run/blobs/{digest}.png", picture(level))
            if stored:
                path = put(folder / f"frames/run/scene-0-e{epoch}_{camera}_{step:06d}.npy", b"")
                np.save(path, np.full((24, 32, 3), level, np.uint8))
        calls += [
            {"request": {"messages": [state, *parts[-4 * len(cameras) :]], "tools": tools}}
        ] * 2  # With a retry.
    if not wire:
        return {}, transcript
    put(folder / f"wire/run/scene-0-e{epoch}/calls.jsonl", json_lines(calls))
    return {"wire_capture": f"wire/run/scene-0-e{epoch}/calls.jsonl"}, transcript


def levels_in(recording):
    """The wrist's and the fixed camera's level in each observation, in one flat list."""
    return [level_of(frame) for frames in recording.observations() for frame in frames]


SECRET = b"52 Secret Street"


def phone_photo(size=(40, 30), kind="JPEG"):
    """Stored sideways with a GPS position. Upright, it is white in the top right quarter."""
    image = PIL.Image.new("RGB", size, (90, 90, 90))
    image.paste((255, 255, 255), (0, 0, size[0] // 2, size[1] // 2))
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6
    exif[PIL.ExifTags.IFD.GPSInfo] = {PIL.ExifTags.GPS.GPSMapDatum: SECRET.decode()}
    file = io.BytesIO()
    image.save(file, kind, exif=exif)
    return file.getvalue()
