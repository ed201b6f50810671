"""Starts the `reddog` command, which the light install has without the packages that it needs."""

import sys


def main() -> None:
    try:
        from reddog_experiments import cli

        cli.main()
    except ModuleNotFoundError as error:
        print(
            f"reddog: the module {error.name} is not installed. The light install is for "
            '"import reddog_env" only: for this command, run "pip install ." in the checkout',
            file=sys.stderr,
        )
        sys.exit(2)


if __name__ == "__main__":
    main()
