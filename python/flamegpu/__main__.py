"""The flag command, which here also takes Python files."""
import os
import sys

from . import _core


def main() -> None:
    # Standard output is for the command's result, and not for what a user's code prints.
    sys.stdout = sys.stderr
    sys.exit(_core._run_command([os.fsencode(word) for word in ["flag", *sys.argv[1:]]]))


if __name__ == "__main__":
    main()
