"""Options that several commands share."""

import argparse
import contextlib
import math
from typing import TYPE_CHECKING

from firstlaw.gate.errors import InputError
from firstlaw.harness.models.providers import APIS, DEFAULT_MODEL, EFFORTS, has_key

if TYPE_CHECKING:
    from firstlaw.harness.models.budget import Budget
    from firstlaw.harness.models.client import ApiModel

SCRIPTED = "scripted"
ONLY_SIMULATED = "The `scripted` model drives only the simulator."


def add_model_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    """`args.budget` is the command's one Budget. `args.model` is None, or with `several` a list."""
    add = parser.add_argument_group("model").add_argument
    name = (
        f"default {DEFAULT_MODEL}; a prefix such as openrouter/, anthropic/, gemini/ or ollama/ "
        "picks the provider" + ("; may be repeated" if several else "")
    )
    add("--model", action="append" if several else "store", metavar="NAME", help=name)
    effort = "reasoning effort (default: the model's own)"
    add("--effort", type=str.lower, choices=EFFORTS, help=effort)
    server = "another server; the only key it gets is FIRSTLAW_API_KEY"
    add("--base-url", metavar="URL", help=server)
    api = "default: responses for OpenAI, messages for anthropic/, chat elsewhere"
    add("--api", type=str.lower, choices=APIS, help=api)
    timeout = "for one model call, retries included (default 120)"
    add("--timeout", type=positive_number, default=120.0, metavar="SECONDS", help=timeout)
    budget = "for the whole command (default 10)"
    add("--budget", type=_budget, default="10", metavar="DOLLARS", help=budget)
    price = "dollars a million tokens, for a model that the price table lacks"
    add("--price", type=_price, metavar="IN,OUT", help=price)


def add_gate_model_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    add = parser.add_argument_group("the gate's own model").add_argument
    who = "who answers the gate (default: the driver); --effort is then the driver's alone"
    add("--gate-model", action="append" if several else "store", metavar="NAME", help=who)
    where = "default: --base-url; none sends it to its own provider"
    add("--gate-base-url", metavar="URL|none", help=where)
    add("--gate-price", type=_price, metavar="IN,OUT", help="default: --price")


def changed(args: argparse.Namespace, **options: object) -> argparse.Namespace:
    return argparse.Namespace(**vars(args) | options)


def add_camera_options(parser: argparse.ArgumentParser) -> None:
    for role in ("wrist", "fixed"):
        what = f"a recording's {role} camera, where its name does not say so"
        parser.add_argument(f"--{role}-camera", metavar="NAME", help=what)


def add_go_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--go", action="store_true", help="move a real arm without a typed go")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON on standard output")


def model_from(args: argparse.Namespace, name: str | None) -> "ApiModel":
    """The model `name`, or the default one, as the options describe it. Raises InputError."""
    if name is not None and name.strip().casefold() == SCRIPTED and not args.base_url:
        # It would otherwise pass for one of OpenAI's models.
        raise InputError(f"{ONLY_SIMULATED} Name another --model.")
    from firstlaw.harness.models.client import open_model

    return open_model(
        DEFAULT_MODEL if name is None else name,
        base_url=args.base_url,
        api=args.api,
        effort=args.effort,
        timeout_s=args.timeout,
        budget=args.budget,
        price=args.price,
    )


def is_keyless(args: argparse.Namespace) -> bool:
    """Whether the default model is out of reach."""
    return not args.base_url and not has_key(DEFAULT_MODEL)


def whole_number(typed: str) -> int:
    if not typed.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, such as 7, not {typed!r}")
    return int(typed)


def positive_int(typed: str) -> int:
    if not typed.strip().isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {typed!r}")
    return int(typed)


def positive_number(typed: str) -> float:
    try:
        number = float(typed)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, such as 2.5, not {typed!r}")
    return number


def _budget(typed: str) -> "Budget":
    from firstlaw.harness.models.budget import Budget

    return Budget(positive_number(typed))


def _price(typed: str) -> tuple[float, float]:
    with contextlib.suppress(ValueError):
        input_usd, output_usd = (float(part.replace("$", "")) for part in typed.split(","))
        if 0 <= input_usd < math.inf and 0 <= output_usd < math.inf:
            return input_usd, output_usd
    raise argparse.ArgumentTypeError(
        f"expected an input and an output price, such as 2.5,10, not {typed!r}"
    )
