"""The dashboard on the runs folder: `python apps/dashboard.py [RUNS_DIR]`, the same as `jamel dashboard`."""

import sys

from jamel_workbench.cli.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "dashboard")
    main()
