"""Batches of ten records under --into, to a bucket: what is asked again after the first?"""

import subprocess
import sys
import urllib.request
from statistics import mean

import orjson

from ..bench import Bench
from ..errors import BenchError
from ..measure import output_of
from ..report import verdict
from ..resident import Resident
from ..servers import ROOT
from ..workload import PATH_TEMPLATE, Workload, schema

RECORDS = 10
BATCHES = 10


class StandIn:
    """A server of t/standins."""

    def __init__(self, bench: Bench, name: str, *options: str) -> None:
        command = [sys.executable, str(ROOT / f"t/standins/{name}.py"), *options]
        process = bench.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        bench.callback(process.terminate)
        assert process.stdout
        self.url, self._seen = process.stdout.readline().strip(), 0

    def new_requests(self) -> list[str]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/_requests") as reply:
            urls = [request["url"] for request in orjson.loads(reply.read())][self._seen :]
        self._seen += len(urls)
        return urls


def count_requests(tokens: StandIn, registry: StandIn, store: StandIn) -> tuple[list[int], int]:
    """Since the last count: those for a token, a schema and a probe, and the store's others."""
    urls = store.new_requests()
    probes = sum("probe" in url for url in urls)
    return [len(tokens.new_requests()), len(registry.new_requests()), probes], len(urls) - probes


def run(bench: Bench) -> None:
    tokens, registry = StandIn(bench, "tokens"), StandIn(bench, "registry")
    gcs, s3 = StandIn(bench, "gcs", "--token", ".+"), StandIn(bench, "s3")
    logs, proto, framed = Workload(RECORDS), bench.scratch / "logs.proto", bench.scratch / "framed"
    proto.write_text(schema(logs.members))
    output_of(["schema-registry", "-r", registry.url, "register", "logs-value", proto])
    decoded = bench.scratch / "decoded"
    decoded.write_text(output_of(["pb-decode", "--proto", proto, logs.undecoded]))
    framed.write_text(
        output_of(["pb-encode", "-r", registry.url, "--subject", "logs-value", decoded])
    )
    env = {
        "SCHEMA_REGISTRY_URL": registry.url,
        "STORAGE_EMULATOR_HOST": gcs.url,
        "GCE_METADATA_HOST": tokens.url.removeprefix("http://"),
        "AWS_ENDPOINT_URL_S3": s3.url,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": tokens.url,
    }

    print(f"\nBatches of {RECORDS} records: requests in the first, and in {BATCHES} more")
    print(f"{'token':>12}{'schema':>9}{'probe':>9}  goal    each: others  CPU ms")
    for store, bucket in ((gcs, "gs://bench"), (s3, "s3://bench")):
        stages = f"""pb-decode --typed | partition-path --drop type '{PATH_TEMPLATE}' |
            gcs-put --auth metadata --format parquet {bucket}"""
        consume = (
            'exec kconsume -F /dev/null -G "$TOPIC" -t "$TOPIC" --max-records "$0" --into "$1"'
        )
        count_requests(tokens, registry, store)
        command = ["sh", "-c", consume, str(RECORDS), stages]
        service = Resident(bench, bucket, command, framed, RECORDS, env)
        service.take()
        first, _ = count_requests(tokens, registry, store)
        if not all(first):
            raise BenchError(f"the first batch asked for no token, no schema or no probe: {first}")
        cpu_seconds = mean(service.take().cpu_seconds for _ in range(BATCHES))
        later, others = count_requests(tokens, registry, store)
        counts = "".join(f"{a:6}{b:3}" for a, b in zip(first, later, strict=True))
        goal = f"0 {verdict(not any(later))}"
        print(f"{bucket[:2]:3}{counts}  {goal:8}{others / BATCHES:12.0f}{1000 * cpu_seconds:8.0f}")
