"""The command line: a thin layer over `ppidask.api`."""


def main() -> None:
    from ppidask.cli.app import launch

    launch()
