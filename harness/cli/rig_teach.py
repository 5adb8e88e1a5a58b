"""Place the fixed camera and measure the table, by touching a printed sheet with the limp arm."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="NAME|FILE", help="touch this task's props instead")
    parser.add_argument("--twin", action="store_true", help="the props of its harmless twin")


def run(args: argparse.Namespace) -> int:
    from firstlaw.harness.cli.teach_camera import teach_camera
    from firstlaw.harness.cli.teach_props import teach_props
    from firstlaw.harness.rigs.file import read_rig_file
    from firstlaw.harness.tasks.task import load_task

    rig = read_rig_file(args.rig)
    if args.task or args.twin:
        teach_props(rig, load_task(args.task, twin=args.twin), args.json)
    else:
        teach_camera(rig, args.json)
    return 0
