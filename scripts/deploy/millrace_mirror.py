"""Runs bq-mirror on a schedule: an Airflow 3 DAG with a task for each staging table.

Put this file in the DAGs folder and set the names below. The workers need bq-mirror on PATH, and
Google's credentials as millrace-cloud(7) says. A new table gets its task in the next run. A file
millrace_mirror.conf beside this one is taken as --settings.
"""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.sdk import DAG, get_current_context, task

SCHEDULE = "*/15 * * * *"
STAGING = "staging"
TARGET = "shop"
MAX_BYTES_BILLED = "10G"
TABLES_AT_A_TIME = 8
SETTINGS = Path(__file__).with_suffix(".conf")


def bq_mirror(*arguments: str) -> str:
    settings = ["--settings", str(SETTINGS)] if SETTINGS.exists() else []
    command = ["bq-mirror", "--staging", STAGING, *settings, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stderr, done.stdout, sep="", end="")
    done.check_returncode()
    return done.stdout


def tables() -> list[str]:
    return bq_mirror("--list").split()


def merge(table: str) -> object:
    get_current_context()["table"] = table
    options = ["--target", TARGET, "--max-bytes-billed", MAX_BYTES_BILLED]
    return json.loads(bq_mirror(*options, "--", table))


with DAG(
    dag_id="millrace_mirror",
    schedule=SCHEDULE,
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1)},
    tags={"millrace"},
):
    each = task(merge, map_index_template="{{ table }}", max_active_tis_per_dag=TABLES_AT_A_TIME)
    each.expand(table=task(tables)())
