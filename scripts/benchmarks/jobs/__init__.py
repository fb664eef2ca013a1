"""One module per job, each with a one-line docstring and a function `run(bench)`.

A job that sets `ONLY_WHEN_NAMED = True` is left out of a default run.
"""
