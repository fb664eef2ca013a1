"""Three writers and a compactor fill Iceberg tables from Kafka, while they are killed and stalled,
answers are lost, and another engine rewrites and expires beside them. Java then counts the rows.

With --mirror the records are changes, and writers meet on their keys. Prints a line of JSON.
Exits 1 if a record is lost or doubled.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import requests
from topic import FOLDERS, Topic, wait_for
from workers import descendants, send

SERVLET = os.environ["ICEBERG_CATALOG"]
FAULTS = ["kill commit", "stall commit", "kill compactor", "kill commit", "stall compactor"]
FAULTS += ["stall commit", "kill sink", "kill commit", "stall commit", "kill member"]
LOST_ANSWERS = [
    {"do": "lose-reply", "method": "POST", "rate": 0.08},
    {"do": "late-503", "method": "POST", "rate": 0.08},
    {"do": "reset", "rate": 0.03},
]

# C deletes, B leaves v as it is, and one in five goes to an old row. A key spans partitions.
AS_CHANGES = """if .type then . + {id: (.n / (if .n % 5 == 0 then 18 else 9 end) | floor)}
  + {_seq: ("0000000000\\(.n)" | .[-10:]), _op: (if .type == "C" then "delete" else "upsert" end)}
  + if .type == "B" then {_unchanged: ["v"]} else {v: .n} end else . end"""


def mirrored(messages):
    """The model of AS_CHANGES: each row's table, n and v."""
    rows = {}
    for m in sorted((m for m in messages if m.type), key=lambda m: m.n):
        key = m.n % FOLDERS, m.n // (9 if m.n % 5 else 18)
        old = rows.pop(key, (None,) * 3)
        if m.type != "C":
            rows[key] = key[0], m.n, old[2] if m.type == "B" else m.n
    return rows.values()


class Lake:
    def __init__(self, options):
        self.options, self.random = options, Random(options.seed)
        self.topic = Topic(options.topic, os.environ["KAFKA_BROKERS"], 6)
        self.catalog = ["--catalog", options.gateway] if options.gateway else []
        self.stem = f"{options.topic}.k" if options.gateway else f"{Path.cwd()}/{options.topic}/k"
        self.tables = [f"{self.stem}{k}" for k in range(FOLDERS)]
        self.log = Path(f"{options.topic}.log").open("a")  # noqa: SIM115
        self.seen, self.calm = collections.Counter(), threading.Event()
        self.members = [self.start_member() for _ in range(3)]
        self.compactor = None

    def spawn(self, *command):
        return subprocess.Popen(command, stdout=self.log, stderr=self.log, start_new_session=True)

    def start_member(self, *more):
        sink = ["iceberg-put", *self.catalog, "--dead", "dead", "--max-records", "300"]
        sink += ["--keep-snapshots", "20", "--partition-by", "bucket(2,n)", self.stem + "{k}"]
        sink += ["--no-ledger"] * self.options.no_ledger
        stages = [["json-decode", "--typed"], sink]
        if self.options.mirror:
            stages[1:] = [["field-edit", "--jq", AS_CHANGES], [*sink, "--key", "id"]]
        return self.spawn(
            *["kconsume", "-G", self.options.topic, "-t", self.options.topic, "--every", "300ms"],
            *["-X", "session.timeout.ms=6000", "-X", "heartbeat.interval.ms=500", *more],
            *["--into", " | ".join(map(shlex.join, stages))],
        )

    def java(self, verb, table):
        return requests.post(f"{SERVLET}/peer/{verb}", json={"table": table})

    def compact(self):
        """A sweep at age 0 would take the files of the other engine's open commits."""
        while not self.calm.wait(0.5):
            table = self.random.choice(self.tables)
            if self.options.spark:
                age = "10m"
            else:
                age = "0"
                self.seen["foreign commits"] += self.java("rewrite-manifests", table).ok
                self.seen["foreign expiries"] += self.java("expire", table).ok
            options = ["--min-files", "2", "--older-than", age, *self.catalog]
            self.compactor = self.spawn("iceberg-compact", *options, table)
            self.seen["compactor runs"] += not self.compactor.wait()

    def run_spark(self):
        command = [*shlex.split(self.options.spark), *self.tables]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as spark:
            self.calm.wait()
            self.seen.update(json.loads(spark.communicate()[0]))

    def victims(self, kind):
        """A sink commits once the stage before it has ended."""
        if "compactor" in kind:
            return [self.compactor.pid] if self.compactor and self.compactor.poll() is None else []
        for member in self.random.sample(self.members, 3):
            found = {name: pid for pid, name in descendants(member.pid)}
            if "iceberg-put" in found and ("commit" not in kind or "json-decode" not in found):
                return list(found.values()) if "member" in kind else [found["iceberg-put"]]
        return []

    def strike(self, kind):
        deadline = time.monotonic() + 0.3
        while not (pids := self.victims(kind)) and time.monotonic() < deadline:
            time.sleep(0.001)
        time.sleep(self.random.uniform(0, 0.01))
        send(pids, signal.SIGSTOP if "stall" in kind else signal.SIGKILL)
        if "stall" in kind:
            threading.Timer(self.random.uniform(0, 3), send, (pids, signal.SIGCONT)).start()
        self.seen[kind] += bool(pids)
        return bool(pids)

    def wreak(self):
        for kind in itertools.islice(itertools.cycle(FAULTS), self.options.faults):
            wait_for(kind, lambda kind=kind: self.feed() and self.strike(kind))

    def feed(self):
        for index, member in enumerate(self.members):
            if member.poll() is not None:
                self.members[index] = self.start_member()
        return self.topic.write(self.options.records // self.options.faults // 5)

    def stop(self):
        self.calm.set()
        for member in self.members:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(member.pid, signal.SIGCONT)
            member.terminate()
        for member in self.members:
            member.wait()

    def set_faults(self, rules):
        if self.options.gateway:
            so_far = requests.get(f"{self.options.gateway}/_requests").json()
            self.seen["lost answers"] += sum(bool(request["fault"]) for request in so_far)
            requests.post(f"{self.options.gateway}/_faults", json=rules)

    def judge(self):
        messages = [message for partition in self.topic.log.partitions for message in partition]
        appended = ((m.n % FOLDERS, m.n, None) for m in messages if m.type)
        wanted = collections.Counter(mirrored(messages) if self.options.mirror else appended)
        stored = collections.Counter(
            (k, row["n"], row.get("v"))
            for k, table in enumerate(self.tables)
            for row in self.java("rows", table).json()
            if row["type"]
        )
        lost, doubled = (wanted - stored).total(), (stored - wanted).total()
        print(json.dumps({"records": len(messages), "lost": lost, "doubled": doubled, **self.seen}))
        return not lost and not doubled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topic", required=True, help="a new name")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--records", type=int, required=True, help="about so many")
    parser.add_argument("--faults", type=int, required=True)
    parser.add_argument("--gateway", help="the stand-in before the servlet; else a directory")
    parser.add_argument("--spark", metavar="COMMAND", help="the other engine, in place of Java")
    parser.add_argument("--mirror", action="store_true")
    parser.add_argument("--no-ledger", action="store_true", help="to see the check fail")
    lake = Lake(parser.parse_args())
    with ThreadPoolExecutor() as pool:
        try:
            lake.topic.write(1000)
            wait_for("the tables", lambda: all(lake.java("rows", t).ok for t in lake.tables))
            lake.set_faults(LOST_ANSWERS)
            work = [pool.submit(lake.compact)]
            work += [pool.submit(lake.run_spark)] if lake.options.spark else []
            lake.wreak()
        finally:
            lake.stop()
    for done in work:
        done.result()
    lake.set_faults([])
    # One partition alone is read again, so that a loss in the others stays one.
    lake.topic.log.set_commits(lake.options.topic, {0: 0})
    if lake.start_member("-e").wait():
        sys.exit(f"a run without faults has failed; see {lake.log.name}")
    sys.exit(not lake.judge())


main()
