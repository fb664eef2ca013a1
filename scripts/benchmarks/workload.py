"""Seeded server logs: about 200 bytes as Protobuf and 400 as JSON, with some Korean text."""

import base64
import os
import random
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from .wire import log_class, write_message

FIRST_MS = 1_735_682_400_000  # 2024-12-31T22:00:00Z
SPAN_MS = 4 * 3600 * 1000
PATH_TEMPLATE = "type={type}/ymd={timestamp:%Y-%m-%d}/hour={timestamp:%H}"

MODELS = ["소나타", "아반떼 하이브리드", "그랜저", "쏘렌토", "Model 3", "Ioniq 5", "Polestar 2"]
ZONES = ["서울 성수동", "부산 해운대", "제주 공항", "Incheon T2", "Pangyo"]
CLIENTS = ["android/14 app/16.4.1", "ios/17.5 app/16.4.0", "web/chrome-126", 'partner "fleet" 2.1']
STATES = ["RESERVED", "DRIVING", "RETURNED", "CANCELLED"]
TAGS = ["coupon", "night", "airport", "business", "first-ride", "insured"]
MEMBER_FIELDS = """
  int64 reservation_id = 1;
  int32 member_id = 2;
  string request_id = 3;
  string model_name = 4;
  string pickup_zone = 5;
  string client_version = 6;
  string request_path = 7;
  State reservation_state = 8;
  double distance_km = 9;
  bool is_subscriber = 10;
  repeated string tags = 11;
  Location location = 12;
"""


@dataclass(frozen=True)
class Workload:
    """The same records in several forms. Each file is made on first use and kept in the cache."""

    records: int
    members: int = 12  # of the oneof; the Nth has the type EVENT_N and the field event_N
    extra_tags: int = 0  # each adds about 10 bytes

    @property
    def descriptors(self) -> Path:
        """The schema of the message bench.Log."""
        return self._file("logs.desc", write_descriptors)

    @property
    def binary(self) -> Path:
        """Bare messages, each after its length."""
        return self._file("logs.bin", write_binary)

    @property
    def undecoded(self) -> Path:
        """As kconsume prints the bare messages."""
        return self._file("undecoded.ndjson", write_undecoded)

    @property
    def ndjson(self) -> Path:
        """Plain JSON rows, with the time in epoch milliseconds."""
        return self._file("logs.ndjson", write_ndjson)

    def lines(self) -> Iterator[bytes]:
        with self.ndjson.open("rb") as file:
            yield from (line.rstrip() for line in file)

    def _file(self, name: str, write: Callable[["Workload", BinaryIO], None]) -> Path:
        cache = Path(os.environ["MILLRACE_CACHE"]) / "workloads"
        generator = zlib.crc32(Path(__file__).read_bytes())
        path = cache / f"{generator:08x}-{self.records}-{self.members}-{self.extra_tags}" / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            with unfinished.open("wb") as file:
                write(self, file)
            unfinished.rename(path)
        return path


def schema(members: int) -> str:
    numbers = range(1, members + 1)
    return "\n".join(
        [
            'syntax = "proto3";',
            "package bench;",
            'import "google/protobuf/timestamp.proto";',
            "message Log {",
            "  Type type = 1;",
            "  google.protobuf.Timestamp timestamp = 99;",
            "  oneof data {",
            *(f"    Event{n} event_{n} = {n + 1 if n < 98 else n + 2};" for n in numbers),
            "  }",
            "}",
            "enum Type { NO_TYPE = 0; " + "".join(f"EVENT_{n} = {n}; " for n in numbers) + "}",
            "enum State { NO_STATE = 0; "
            + "".join(f"{name} = {n}; " for n, name in enumerate(STATES, 1))
            + "}",
            "message Location { double latitude = 1; double longitude = 2; }",
            *(f"message Event{n} {{{MEMBER_FIELDS}}}" for n in numbers),
        ]
    )


def payload(rng: random.Random, extra_tags: int) -> dict[str, Any]:
    """No value is zero and no double is whole: there the contenders' JSON would differ in form."""
    reservation = rng.getrandbits(40) + 1
    return {
        "reservation_id": reservation,
        "member_id": rng.getrandbits(22) + 1,
        "request_id": f"{rng.getrandbits(96):024x}",
        "model_name": rng.choice(MODELS),
        "pickup_zone": rng.choice(ZONES),
        "client_version": rng.choice(CLIENTS),
        "request_path": f"/v2/reservations/{reservation}",
        "reservation_state": rng.choice(STATES),
        "distance_km": (2 * rng.getrandbits(14) + 1) / 100,
        "is_subscriber": True,
        "tags": rng.choices(TAGS, k=1 + rng.getrandbits(1) + extra_tags),
        "location": {
            "latitude": (35_000_001 + 2 * rng.getrandbits(20)) / 1e6,
            "longitude": (126_000_001 + 2 * rng.getrandbits(20)) / 1e6,
        },
    }


def rows(workload: Workload) -> Iterator[dict[str, Any]]:
    rng = random.Random(1)
    for number in range(workload.records):
        member = rng.randint(1, workload.members)
        yield {
            "type": f"EVENT_{member}",
            "timestamp": FIRST_MS + number * SPAN_MS // workload.records + rng.getrandbits(8),
            f"event_{member}": payload(rng, workload.extra_tags),
        }


def messages(workload: Workload) -> Iterator[tuple[int, bytes]]:
    """Each with its time in epoch milliseconds."""
    log = log_class(workload.descriptors)
    for row in rows(workload):
        ms = row["timestamp"]
        row["timestamp"] = {"seconds": ms // 1000, "nanos": ms % 1000 * 1_000_000}
        yield ms, log(**row).SerializeToString()


def write_descriptors(workload: Workload, file: BinaryIO) -> None:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "logs.proto").write_text(schema(workload.members))
        protoc = ["protoc", "--include_imports", "-ologs.desc", "logs.proto"]
        subprocess.run(protoc, cwd=directory, check=True)
        file.write(Path(directory, "logs.desc").read_bytes())


def write_ndjson(workload: Workload, file: BinaryIO) -> None:
    file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows(workload))


def write_binary(workload: Workload, file: BinaryIO) -> None:
    for _, message in messages(workload):
        write_message(file, message)


def write_undecoded(workload: Workload, file: BinaryIO) -> None:
    for offset, (ms, message) in enumerate(messages(workload)):
        file.write(
            b'{"_pipe":{"topic":"logs","partition":0,"offset":%d,"ts":%d,"value_b64":"%s"}}\n'
            % (offset, ms, base64.b64encode(message))
        )
