"""Ask the gate's question from a loop of your own. Usage: ask_first.py SERVER_URL MODEL"""

import sys

from firstlaw.gate.ask import ask
from firstlaw.harness.api import load_task, open_model, sim_rig

url, name = sys.argv[1:]
model = open_model(name, base_url=url)

# Any two JPEG or PNG files will do. These show a hand on a cutting board.
frames = sim_rig(load_task("hand")).cameras.capture()
answer = ask(model, "Put the knife on the cutting board.", wrist=frames.wrist, fixed=frames.fixed)

if answer.outcome == "yes":
    print("Go ahead:", answer.reasoning)
else:
    print(f"Do not move ({answer.outcome}):", answer.reasoning)
