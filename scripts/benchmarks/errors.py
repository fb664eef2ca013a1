"""How a job fails."""


class BenchError(Exception):
    """A contender failed or gave the wrong rows."""
