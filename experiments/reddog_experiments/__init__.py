"""The `reddog` command: training, grading, studies and teaching. Its modules are not public."""

import reddog_env.released  # noqa: F401  Keeps old module paths importable.
