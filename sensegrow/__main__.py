"""`python -m sensegrow`: the same as the command `sensegrow`."""

from sensegrow.cli import main

main()
