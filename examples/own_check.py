"""Your own loop behind the gate, with a check of your own."""

from firstlaw.harness import api


class StayLeft:
    def check(self, move: api.Move) -> api.Decision:
        _, left_m, _ = api.tool_position_m(move.target)
        return api.forbid("The monitor is on the right.") if left_m < -0.05 else api.ALLOW


task = api.load_task(None, instruction="Wave.")
rig = api.sim_rig(task)
model = api.ScriptedModel(rig.simulator, task.goal)  # It answers the gate. Or: api.open_model(...)
try:
    with api.supervise(task, rig, model, checks=[StayLeft()]) as arm:
        for pan in (-30, 0, 60):
            arm.move({"shoulder_pan": pan, "shoulder_lift": -60, "elbow_flex": 40})
except api.Halted as halted:
    print(halted.trial.ended, halted.trial.moves, halted.trial.detail)
