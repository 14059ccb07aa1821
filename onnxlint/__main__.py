"""`python -m onnxlint`."""

from onnxlint import quick_exit
from onnxlint.cli.main import main

if __name__ == "__main__":
    try:
        main()
    finally:
        quick_exit.rule_out()  # A profiler or another program may be running this module.
