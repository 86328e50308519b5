"""The `sensegrow` command line, for a checkout or a cluster launcher."""

from sensegrow.cli import main

if __name__ == "__main__":
    main()
