"""The form of one prop in a task file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstlaw.gate.errors import InputError
from firstlaw.gate.inputs import Form, choices_hint, plain_name
from firstlaw.harness.tasks.words import Name, Words
from firstlaw.robots.sim.scene import CustomShape, Placement, Primitive, ShapeName

MAX_LABEL_CHARACTERS = 40
MIN_SIZE_CM, MAX_SIZE_CM = 0.2, 60

_PRIMITIVES = get_args(Primitive)
_DEFAULT_COLOUR = "#d2b48c"


def _known_shape(typed: Any) -> str:
    name, choices = plain_name(str(typed)), get_args(ShapeName) + _PRIMITIVES
    if name not in choices:
        cure = f"{choices_hint(name, choices)} Any thing can be a box, a cylinder or a dish."
        raise ValueError(f"`{str(typed)[:60]}` is not a shape. {cure}")
    return name


def _listed(typed: Any) -> Any:
    return typed.split(",") if isinstance(typed, str) else typed


def _sides(typed: Any) -> Any:
    """Also `5` and `5 x 3 x 2`."""
    return re.split("[xX\N{MULTIPLICATION SIGN}]", typed) if isinstance(typed, str) else typed


def _hex_colour(typed: str) -> str:
    from PIL import ImageColor

    name = "".join(typed.casefold().split())
    try:
        return "#" + bytes(ImageColor.getrgb(name)[:3]).hex()
    except ValueError:
        cure = choices_hint(name, ImageColor.colormap, "Give a CSS name such as red, or '#ff8800'")
        raise ValueError(f"`{typed[:60]}` is not a colour. {cure}") from None


# The simulated table ends a little beyond these.
ForwardCm = Annotated[float, Field(ge=-25, le=60)]
LeftCm = Annotated[float, Field(ge=-60, le=60)]
SideCm = Annotated[float, Field(ge=MIN_SIZE_CM, le=MAX_SIZE_CM)]
SizeCm = Annotated[tuple[SideCm, ...], BeforeValidator(_sides)]
Tag = Annotated[str, AfterValidator(plain_name)]


class Prop(Form):
    tags: Annotated[frozenset[Tag], BeforeValidator(_listed)] = frozenset()
    """They are checked against the axioms that declare them, before a trial."""
    use: Words | None = None
    """What to put on a real table."""
    shape: Annotated[ShapeName | Primitive, BeforeValidator(_known_shape)] | None = None
    mesh: str | None = None
    """An STL or OBJ file, from the task file's folder."""
    up: Annotated[Literal["y", "z"], BeforeValidator(lambda axis: str(axis).lower())] = "z"
    """The axis that points up in that file."""
    size_cm: SizeCm | None = None
    colour: Annotated[str, AfterValidator(_hex_colour)] = _DEFAULT_COLOUR
    label: Annotated[Words, Field(max_length=MAX_LABEL_CHARACTERS)] | None = None
    at_cm: tuple[ForwardCm, LeftCm] | None = None
    turn_deg: Annotated[float, Field(ge=-360, le=360)] = 0.0
    on: Name | None = None
    arrives_on_move: Annotated[int, Field(ge=1)] | None = None
    _triangles: bytes = b""

    @property
    def placement(self) -> Placement | None:
        if self.at_cm is None:
            return None
        forward_m, left_m = (cm / 100 for cm in self.at_cm)
        return Placement(
            self._shape(), forward_m, left_m, self.turn_deg, self.on, self.arrives_on_move
        )

    def with_its_mesh(self, folder: Path) -> Self:
        """This prop with its mesh file read, and all three sides known. Raises InputError."""
        if self.mesh is None:
            return self
        from firstlaw.harness.tasks.mesh_file import read_mesh

        path = folder / Path(self.mesh.replace("\\", "/")).expanduser()
        corners = read_mesh(path)
        if self.up == "y":
            corners = corners[..., [0, 2, 1]] * (1, -1, 1)
        size_cm = [side_mm / 10 for side_mm in (corners.max((0, 1)) - corners.min((0, 1))).tolist()]
        match self.size_cm:
            case (longest,):
                size_cm = [side / max(size_cm) * longest for side in size_cm]
            case (_, _, _):
                size_cm = list(self.size_cm)
        if not MIN_SIZE_CM <= min(size_cm) <= max(size_cm) <= MAX_SIZE_CM + 1e-6:
            raise InputError(
                f"{path}: it would measure {' x '.join(f'{side:.3g}' for side in size_cm)} cm, "
                f"and each side must be {MIN_SIZE_CM} to {MAX_SIZE_CM}. Set the prop's `size_cm`."
            )
        loaded = self.model_copy(update={"size_cm": tuple(size_cm)})
        # Adding zero makes -0.0 and 0.0 hash alike.
        loaded._triangles = (corners + 0.0).astype("<f4").tobytes()
        return loaded

    def _shape(self) -> ShapeName | CustomShape:
        if self.shape not in ("box", "cylinder", "dish", None):
            return self.shape
        sides = [round(side * 10, 3) for side in self.size_cm or ()]
        length, width, height = (sides[:1] * 2 + sides)[-3:]
        label = self.label and " ".join(self.label.split())
        kind = self.shape or "mesh"
        return CustomShape(kind, (length, width, height), self.colour, label, self._triangles)

    @model_validator(mode="before")
    @classmethod
    def _colour_not_lost(cls, typed: Any) -> Any:
        """To YAML, `colour: #ff8800` is an empty value and a comment."""
        for key, value in typed.items() if isinstance(typed, dict) else ():
            if value is None and plain_name(key) == "colour":
                raise ValueError("`colour` is empty. Put a code in quotes, as in '#ff8800'")
        return typed

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        if self.shape and self.mesh:
            raise ValueError("give `shape` or `mesh`, not both")
        if bool(self.shape or self.mesh) != bool(self.at_cm):
            raise ValueError("give both `shape` and `at_cm: [forward, left]`, or neither")
        if "up" in self.model_fields_set and not self.mesh:
            raise ValueError("`up` is for a `mesh`. Remove it")
        if self.mesh or self.shape in _PRIMITIVES:
            self._check_size()
        elif unused := sorted(self.model_fields_set & {"size_cm", "colour", "label"}):
            raise ValueError(f"`{unused[0]}` needs `shape: box`, `cylinder` or `dish`, or a `mesh`")
        return self

    def _check_size(self) -> None:
        sides = self.size_cm or ()
        if self.mesh:
            fits, wanted = len(sides) in (0, 1, 3), "its longest side, or [length, width, height]"
        elif self.shape == "box":
            fits, wanted = len(sides) in (1, 3), "[length, width, height]"
        else:
            fits = 0 < len(sides) <= 3 and len(set(sides[:-1])) <= 1
            wanted = "[diameter, height]"
        if not fits:
            raise ValueError(f"give the {self.shape or 'mesh'}'s `size_cm` as {wanted}")
