"""A local worker process: Beam's own, but quiet, and gone when its driver is."""

import logging
import os
import signal
import sys
import threading
import time


def _follow(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to answer
    threading.Thread(target=_follow, args=(int(sys.argv[1]),), daemon=True).start()
    logging.getLogger().addHandler(logging.NullHandler())  # logs reach the driver through Beam

    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])


if __name__ == "__main__":
    main()
