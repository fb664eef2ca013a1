"""The contenders that turn the workload's Protobuf into JSON."""

from .bench import Bench, python_peer
from .measure import Command, Contender
from .rows import printed_fields
from .workload import Workload


def pb_decode_command(workload: Workload) -> Command:
    """With 64-bit integers quoted, as Google's libraries write them."""
    return [
        "pb-decode",
        "--descriptor-set",
        workload.descriptors,
        "--message",
        "bench.Log",
        "--int64",
        "string",
    ]


def pb_decode(workload: Workload) -> Contender:
    return Contender("pb-decode", [pb_decode_command(workload)], workload.undecoded, printed_fields)


def message_to_json(workload: Workload, goal: float | None = None) -> Contender:
    peer = python_peer("message_to_json", workload.descriptors)
    return Contender("MessageToJson", [peer], workload.binary, goal=goal)


def dynamic_message(bench: Bench, workload: Workload, goal: float | None = None) -> Contender:
    peer = bench.cpp_peer("dynamic_message", "protobuf")
    return Contender("DynamicMessage", [[peer, workload.descriptors]], workload.binary, goal=goal)
