"""Run in an environment that has lerobot, this installs stand-ins for torch and torchvision.

pip takes them for the oldest releases that lerobot accepts. Each is a copy of this file, in which
every submodule exists and every name is an empty class.
"""

import re
import shutil
import sys
import sysconfig
from importlib.machinery import ModuleSpec
from importlib.metadata import requires
from pathlib import Path


class Anything(type):
    def __getattr__(cls, name):
        return __getattr__(name)


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    members = {"__init__": lambda *_, **__: None, "__call__": lambda _, decorated: decorated}
    return Anything(name, (), members)


class Submodules:
    def find_spec(self, name, *_):
        return ModuleSpec(name, self, is_package=True) if name.startswith(f"{__name__}.") else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.__getattr__ = __getattr__


def install(name):
    site = Path(sysconfig.get_path("purelib"))
    version = re.search(rf"(?m)^{name}[<>].*?=([\d.]+)", "\n".join(requires("lerobot")))[1]
    (site / name).mkdir()
    shutil.copyfile(__file__, site / name / "__init__.py")
    (info := site / f"{name}-{version}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")


if __name__ == "__main__":
    install("torch")
    install("torchvision")
else:
    sys.meta_path.append(Submodules())
