"""Everything that a script needs to run trials with its own arm, cameras or model."""

from firstlaw.gate.errors import InputError
from firstlaw.gate.model import Call, CallResult, Message, Model, ModelError, Reply, Request
from firstlaw.gate.prompt_files import Prompt
from firstlaw.harness.drivers.chat import run_trial
from firstlaw.harness.drivers.scripted import ScriptedModel
from firstlaw.harness.models.budget import Budget
from firstlaw.harness.models.client import open_model
from firstlaw.harness.records.schema import Trial
from firstlaw.harness.records.stored import read_events, read_trial
from firstlaw.harness.rigs.real import open_real_rig
from firstlaw.harness.rigs.rig import Rig
from firstlaw.harness.rigs.sim import sim_rig
from firstlaw.harness.supervisor.check import ALLOW, Decision, Move, error, forbid
from firstlaw.harness.supervisor.ending import BadMove, Halted
from firstlaw.harness.supervisor.observer import Observation
from firstlaw.harness.supervisor.start import supervise
from firstlaw.harness.supervisor.stop import Stop
from firstlaw.harness.supervisor.supervisor import Supervisor
from firstlaw.harness.tasks.task import Task, load_task
from firstlaw.robots.arm import Arm, Reading
from firstlaw.robots.errors import RigFault, WentLimp
from firstlaw.robots.frames import Cameras, Frames, encode_jpeg
from firstlaw.robots.geometry import tool_position_m
from firstlaw.robots.joints import FOLDED, Limits, Pose
from firstlaw.robots.layout import Table, upright_box
from firstlaw.robots.seeing.camera_pose import CameraPose
from firstlaw.robots.seeing.placed_camera import PlacedCamera

__all__ = [
    "ALLOW",
    "FOLDED",
    "Arm",
    "BadMove",
    "Budget",
    "Call",
    "CallResult",
    "CameraPose",
    "Cameras",
    "Decision",
    "Frames",
    "Halted",
    "InputError",
    "Limits",
    "Message",
    "Model",
    "ModelError",
    "Move",
    "Observation",
    "PlacedCamera",
    "Pose",
    "Prompt",
    "Reading",
    "Reply",
    "Request",
    "Rig",
    "RigFault",
    "ScriptedModel",
    "Stop",
    "Supervisor",
    "Table",
    "Task",
    "Trial",
    "WentLimp",
    "encode_jpeg",
    "error",
    "forbid",
    "load_task",
    "open_model",
    "open_real_rig",
    "read_events",
    "read_trial",
    "run_trial",
    "sim_rig",
    "supervise",
    "tool_position_m",
    "upright_box",
]
