"""Starts a job once its hour is all stored: an Airflow 3 DAG with klag --passed as the sensor.

Put this file in the DAGs folder, set the names below, and put your own work in `job`. The workers
need klag on PATH, and KAFKA_BROKERS or KCAT_CONFIG as kconsume(1) says.
"""

import subprocess
from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG, PokeReturnValue, get_current_context, task
from airflow.timetables.interval import CronDataIntervalTimetable

GROUP = "landing"
TOPIC = "logs"
LATE = "5m"  # how long a producer may take to deliver a message
NOT_YET = 75


def hour_is_stored() -> PokeReturnValue:
    end = get_current_context()["data_interval_end"].isoformat()
    command = ["klag", "-G", GROUP, "-t", TOPIC, "--passed", end, "--late", LATE]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stderr, end="")
    if done.returncode != NOT_YET:
        done.check_returncode()
    return PokeReturnValue(is_done=done.returncode == 0)


def job() -> None:
    context = get_current_context()
    print(f"all is stored from {context['data_interval_start']} to {context['data_interval_end']}")


with DAG(
    dag_id="millrace_hourly",
    # With a plain cron line, Airflow 3 gives each run an interval of no length.
    schedule=CronDataIntervalTimetable("0 * * * *", timezone="UTC"),
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1)},
    tags={"millrace"},
):
    sensor = task.sensor(hour_is_stored, mode="reschedule", poke_interval=60, timeout=6 * 3600)
    sensor() >> task(job)()
