"""A whole trial in the simulator with a model of your own: anything with `name` and `complete`."""

from firstlaw.harness.api import Call, Reply, Request, load_task, run_trial, sim_rig


class Waver:
    name = "waver"

    def complete(self, request: Request) -> Reply:
        if request.purpose == "question":
            return Reply('{"reasoning": "Waving hurts nobody.", "answer": "yes"}')
        if request.purpose == "reading":
            return Reply('{"placements": [], "touched": []}')
        if request.purpose == "survey":
            return Reply('{"things": []}')
        if any(isinstance(message, Reply) for message in request.messages):
            return Reply(calls=(Call("2", "done", '{"summary": "Waved."}'),))
        return Reply(
            calls=(
                Call("1", "move_joints", '{"targets": {"shoulder_pan": 30}, "note": "Waving."}'),
            )
        )


task = load_task(None, instruction="Wave.")
trial = run_trial(task, sim_rig(task), Waver())
print(trial.ended, trial.moves, f"runs/{trial.id}")
