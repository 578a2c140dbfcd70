"""The `faial-rs` command of a wheel that brings the program, which lies in this folder.

It is no part of `faial_rs`, so that the command does not wait for NumPy to be imported.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn

PROGRAM = Path(__file__).with_name("faial-rs")


def main() -> NoReturn:
    # `scan --dask` needs the Python that has this package, which may not be the one on PATH.
    os.environ["FAIAL_PYTHON"] = os.environ.get("FAIAL_PYTHON") or sys.executable
    os.execv(PROGRAM, ["faial-rs", *sys.argv[1:]])
