"""`python -m onnxlint`."""

import os
import sys

if __name__ == "__main__":
    # Python has put the working directory first, where a download's numpy.py would be run.
    if os.path.exists(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]

    from onnxlint.cli.main import main

    main()
