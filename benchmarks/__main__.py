"""Run every benchmark, or those named: python -m benchmarks direct tail"""

import os
import sys
from importlib import import_module

SECTIONS = [
    "direct",
    "tail",
    "families",
    "planner",
    "worst",
    "certify",
    "choosing",
    "comparing",
    "racing",
    "learners",
    "outside",
    "reading",
    "scaling",
    "commands",
    "everyday",
]

# The baselines get one core, like the kernels that they are compared with.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

for section in sys.argv[1:] or SECTIONS:
    if section not in SECTIONS:
        sys.exit(f"No benchmark is called {section}. Choose from: {', '.join(SECTIONS)}.")
    import_module(f"benchmarks.{section}").main()
