"""Measure the table and a task's props by touching them with the limp arm."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="NAME|FILE", help="whose props to touch")
    parser.add_argument("--twin", action="store_true", help="the props of its harmless twin")


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.teach_props import teach_props

    teach_props(args)
    return 0
