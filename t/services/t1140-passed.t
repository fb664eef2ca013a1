#!/usr/bin/env bash
# klag --passed on a real Kafka, and as a sensor in real Airflow.
. "$(dirname "$0")/../lib/services.sh"
. "$ROOT/t/lib/kafka.sh"
use_service kafka airflow
use_python

passed() {
	klag -G "$topic" -t "$topic" --passed "$@"
}

test_expect_success 'markers and aborted messages hold nothing up' '
	topic=$(new_topic markers)
	peer transactions "$topic"
	test_expect_code 75 passed 0
	peer commit "$topic" "$topic" 1
	passed 0
'

test_expect_success 'an old message in an open transaction has not been passed' '
	topic=$(new_topic open)
	mkfifo hold
	peer hold-transaction "$topic" 5000 <hold >state &
	exec 5>hold
	wait_until test -s state
	passed 1970-01-01T00:00:05Z
	test_expect_code 75 passed 1970-01-01T00:00:06Z 2>err
	test_grep "@0, .* an open transaction holds back" err
	exec 5>&-
	wait $!
'

test_expect_success 'expired messages and a commit of another log are failures, whatever the wait' '
	topic=$(new_topic lost)
	seq 5 | kproduce -t "$topic"
	peer commit "$topic" "$topic" 5 "millrace:1 from=0 next=5 last=4:5:77"
	test_expect_code 1 passed 1h --wait 1h 2>err
	test_grep "of another log" err
	peer commit "$topic" "$topic" 1
	peer delete-before "$topic" 3
	test_expect_code 1 passed 1h --wait 1h 2>err
	test_grep "offsets 1 to 2 were deleted" err
'

test_expect_success 'the sensor holds the job back until its hour is stored' '
	topic=$(new_topic hourly 2)
	for time in 11:59:59 12:00:00; do
		numbered 1 1 "\"ts\":$(date -d "2026-03-01T${time}Z" +%s)000"
	done | kproduce -t "$topic" -p 0
	mkdir dags
	sed -E "s/^(GROUP|TOPIC) = .*/\1 = \"$topic\"/; s/poke_interval=60/poke_interval=0.1/" \
		"$ROOT/scripts/deploy/millrace_hourly.py" >dags/hourly.py
	export AIRFLOW_HOME=$PWD/airflow AIRFLOW__CORE__DAGS_FOLDER=$PWD/dags PYTHONUNBUFFERED=1
	test_spawn "$AIRFLOW_PYTHON" -c "import pendulum
from airflow.dag_processing.dagbag import DagBag
from airflow.utils.db import initdb
initdb()
time = pendulum.parse(\"2026-03-01T12:10:00Z\")
run = DagBag(\"dags\").dags[\"millrace_hourly\"].test(logical_date=time, run_after=time)
assert run.state == \"success\"" >log 2>&1
	wait_until grep -q "not yet: .*@0, of 2026-03-01T11:59:59Z" log || { cat log && false; }
	test_no_grep "all is stored" log
	kconsume -G "$topic" -t "$topic" -c 1 --into "gcs-put log.d"
	wait $!
	test_grep "all is stored from 2026-03-01.11:00:00.* to 2026-03-01.12:00:00" log
'

test_done
