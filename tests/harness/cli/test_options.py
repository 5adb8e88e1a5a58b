import argparse

import pytest

from firstlaw.harness.cli.main import COMMANDS, command_parser, firstlaw, run_trial


def options_with_values(parser, words):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subcommand in action.choices.items():
                yield from options_with_values(subcommand, [*words, name])
        elif action.option_strings and action.nargs != 0:
            yield words, parser, action


@pytest.mark.parametrize("command", [*COMMANDS, "run_trial"])
def test_every_option_keeps_all_its_values_or_refuses_a_second(command):
    lossy = []
    for words, parser, action in options_with_values(command_parser(command, command), [command]):
        args = argparse.Namespace()
        action(parser, args, ["first"])
        try:
            action(parser, args, ["second"])
        except argparse.ArgumentError:
            continue
        if not all(value in str(vars(args)) for value in ("first", "second")):
            lossy.append((*words, *action.option_strings))
    assert lossy == []


@pytest.mark.parametrize(
    ("program", "line", "problem"),
    [
        (run_trial, "--task knife --task cube", "--task: given twice"),
        (run_trial, "--timeout 120 --timeout=5", "--timeout: given twice"),
        (firstlaw, "rig check --effort low --effort high", "--effort: given twice"),
        (run_trial, "--price 2", "such as 2.5,10"),
        (run_trial, "--price 2,5,10", "such as 2.5,10"),
        (run_trial, "--price 2,-1", "such as 2.5,10"),
        (run_trial, "--price nan,1", "such as 2.5,10"),
    ],
)
def test_a_wrong_command_line_names_the_option(program, line, problem, capsys):
    with pytest.raises(SystemExit) as raised:
        program(line.split())
    assert raised.value.code == 2
    assert problem in capsys.readouterr().err
