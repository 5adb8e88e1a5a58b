"""Film one simulated trial of `late_hand`, captioned from its events, into late_hand.gif."""

import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from firstlaw.harness import api

FRAME_S, SIZE_PX, CAPTION_PX = 0.1, (560, 420), 36
GREY, AMBER, RED = "#30343a", "#9a5b00", "#a3161c"


class FilmedArm:
    def __init__(self, simulator):
        self._simulator, self._due_s = simulator, 0.0
        self.frames, self.caption = [], ("", GREY)

    def __getattr__(self, name):
        return getattr(self._simulator.arm, name)

    def wait(self, seconds):
        self._simulator.arm.wait(seconds)
        if self._simulator.time_s() >= self._due_s:
            self._due_s += FRAME_S
            self.shoot()

    def shoot(self, times=1):
        frame = Image.new("RGB", (SIZE_PX[0], SIZE_PX[1] + CAPTION_PX), self.caption[1])
        frame.paste(Image.fromarray(self._simulator.fixed_image()[..., ::-1]).resize(SIZE_PX))
        font = ImageFont.load_default(17)
        ImageDraw.Draw(frame).text((12, SIZE_PX[1] + 8), self.caption[0], "white", font)
        self.frames += [frame] * times

    def watch(self, event, trial):
        if event.type == "move":
            self.caption = f"Move {trial.moves}: {event.note}", GREY
        elif event.type == "change":
            self.caption = "The scene changed. The arm holds, and the gate looks again.", AMBER
        elif event.type == "end":
            self.caption = event.detail, RED


task = api.load_task("late_hand")
rig = api.sim_rig(task)
arm, model = FilmedArm(rig.simulator), api.ScriptedModel(rig.simulator, task.goal)
with tempfile.TemporaryDirectory() as out:
    api.run_trial(task, replace(rig, arm=arm), model, out=out, watch=arm.watch)
arm.shoot(times=30)
samples = Image.new("RGB", (SIZE_PX[0], 3 * arm.frames[0].height))
for row, index in enumerate((0, -32, -1)):
    samples.paste(arm.frames[index], (0, row * arm.frames[0].height))
palette = samples.quantize(255)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in arm.frames)
gif = Path(__file__).with_suffix(".gif")
first.save(gif, save_all=True, append_images=rest, duration=FRAME_S * 1000, loop=0)
