"""The `rss` process: set it up before NumPy loads, run one command, and leave."""

import gc
import os
import signal
import sys
import warnings

from rss_cli.commands.streams import Streams, explain, set_up
from rss_cli.startup import ONE_THREAD, SELDOM, keep_freed_memory


def main() -> None:
    # A threaded BLAS sums in an order that depends on the cores; --jobs uses them instead.
    # OMP_NUM_THREADS is left alone: it would also slow Arrow's reader.
    os.environ.update({name: "1" for name in ONE_THREAD if name != "OMP_NUM_THREADS"})
    # Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(SELDOM)
    # Unwind as on Ctrl-C, so that temporary files are removed and workers stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout, sys.stderr = set_up(sys.stdout), set_up(sys.stderr)
    if not sys.warnoptions:  # what a user needs to know is in the notes
        warnings.simplefilter("ignore")
    try:
        from rss_cli.commands.app import run

        keep_freed_memory()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        Streams().error(explain(error))
        status = 1
    gc.freeze()  # spares the interpreter a last sweep of every loaded module
    sys.exit(status)


if __name__ == "__main__":
    main()
