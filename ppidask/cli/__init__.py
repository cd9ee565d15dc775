"""The command line: a thin layer over `ppidask.api`, with a module for each group of commands."""


def main() -> None:
    from ppidask.cli.app import launch

    launch()
