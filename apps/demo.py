"""The shipped agent on the bundled shop, live: `python apps/demo.py`, the same as `jamel demo`."""

import sys

from jamel_workbench.cli.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "demo")
    main()
