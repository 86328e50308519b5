import os
import sys

# `python -m` looks in the current folder first, where a user's rules.py would hide the package `rules`.
sys.path[:] = [folder for folder in sys.path if not os.path.isfile(os.path.join(folder, "rules.py"))]

from sensegrow.cli import main  # noqa: E402

main()
