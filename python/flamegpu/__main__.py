"""The flag command."""
import sys

from . import _core


def main() -> None:
    sys.exit(_core._run_command(["flag", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
