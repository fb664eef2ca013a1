#!/usr/bin/env bash
# bq-write with many tables, a Write API that lags, rivals, outages, and what it keeps between batches.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
# shellcheck source=t/lib/shapes.sh
. "$T/lib/shapes.sh"
# shellcheck source=t/lib/kafka.sh
. "$T/lib/kafka.sh"
use_write_standin
start_kmock -t logs -t served

echo '[{"name":"a","type":"INTEGER"}]' >a.json
echo '[{"name":"a","type":"INTEGER"},{"name":"b","type":"INTEGER"}]' >ab.json

# faults [RULE]...: for the REST side. All else behaves from now on.
faults() {
	standin_post _faults "$(jq -nc "[$(IFS=, && echo "$*")]")"
	standin_post _lag 0
	standin_script
}

has_rows() {
	[ "$(standin_rows "$1" | wc -l)" = "$2" ]
}

# in_run COMMAND...: as in a batch of one and the same service.
in_run() {
	mkdir -p run
	MILLRACE_RUN=$PWD/run "$@"
}

test_expect_success '300 tables share a few calls, and one more than the limit makes none' '
	jq -nc "range(900) | {t: (. % 300), n: .}" | json-decode --typed >many
	faults
	test_expect_code 1 bq-write --create --max-tables 299 --max-age 1m "many.t{t}" many 2>stderr
	test_grep "many:300: t299 would be one table more than the limit of 299" stderr
	standin_requests | test_lines ""
	bq-write --create --strict --max-age 1m "many.t{t}" many 2>stderr
	standin_calls "length == 300 and (map(.call) | unique | length <= 4)"
	curl -fsS "$WRITE_STANDIN/_rows/many.t[0-299]" | jq -r "\"\(.t) \(.n)\"" >actual
	jq -nr "range(300) | \"\(.) \(. + (0, 300, 600))\"" | test_cmp - actual
'

test_expect_success 'when rows fill its memory, the tables that have most are sent and the others wait' '
	printf "{\"t\":\"%s\"}\n" few t{1..52} few | json-decode --typed |
		awk "BEGIN { for (key = \"x\"; length(key) < 1e6;) key = key key }
			/\"t[0-9]/ { sub(/\"shape\"/, \"\\\"key\\\":\\\"\" key \"\\\",&\") } 1" >long
	faults
	bq-write --create --strict --max-age 1m "long.{t}" long 2>stderr
	standin_calls "length == 53 and .[0].table != \"long.few\""
	standin_rows long.few | wc -l | test_lines 2
'

test_expect_success 'it waits for the Write API to notice a table or a column, and other tables go on' '
	faults
	standin_post _lag 2
	typed "{\"t\":\"old\",\"a\":1}" | bq-write --create "lag.{t}" 2>stderr
	test_grep "lag.old: waiting for the Write API.*NOT_FOUND" stderr
	standin_script
	typed "{\"t\":\"old\",\"b\":2}" | bq-write --create "lag.{t}" 2>stderr
	test_grep "waiting for the Write API.*extra fields" stderr
	standin_rows lag.old | jq -c "[.a, .b]" | test_lines "[1,null]" "[null,2]"
	standin_script
	standin_post _lag 1000
	{
		typed "{\"t\":\"new\"}" "{\"t\":\"old\"}" && wait_until has_rows lag.old 3
		standin_post _lag 0
	} | bq-write --create --jobs 1 --max-age 1ms "lag.{t}"
	has_rows lag.new 1
'

test_expect_success 'so it does without --create, but not for a column that the table lacks' '
	for schema in "" --schema=ab.json; do
		faults
		standin_table d.t a.json
		echo "{\"a\":1}" | bq-write d.t
		standin_table d.t ab.json
		standin_post _lag 2
		echo "{\"a\":2}" | bq-write $schema d.t
		standin_calls "length == 4"
		standin_rows d.t | jq .a | test_lines 2
	done
	faults
	standin_table d.t a.json
	echo "{\"a\":1}" | test_expect_code 1 bq-write --schema ab.json d.t 2>stderr
	test_grep "the table has no INT64 column b" stderr
'

test_expect_success 'a wait or an outage that does not end is status 75' '
	export MILLRACE_RETRY=10ms
	faults
	standin_post _lag 1000
	typed "{\"a\":1}" | test_expect_code 75 bq-write --create d.never
	for method in GET POST; do
		faults "{method: \"$method\", match: \"tables\", do: 503}"
		typed "{\"a\":1}" | test_expect_code 75 bq-write --create d.down
	done
	faults "{match: \"tables\", do: 503}"
	test_expect_code 75 bq-write d.t </dev/null
	faults "{method: \"POST\", match: \"tables\", do: 403}"
	typed "{\"a\":1}" | test_expect_code 1 bq-write --create d.down
'

test_expect_success 'a lost reply or a lost race is made good, and a refused change costs its own records' '
	faults "{method: \"POST\", match: \"tables\", nth: 1, do: \"lose-reply\"}" "{method: \"PATCH\", nth: 1, do: \"late-503\"}"
	typed "{\"a\":1}" | bq-write --create --strict race.t
	typed "{\"b\":2}" | bq-write --create --strict race.t
	standin_requests | test_lines "GET POST POST GET GET PATCH PATCH GET"
	faults "{method: \"PATCH\", nth: 1, times: 2, do: 400}"
	typed "{\"bad\":3}" "{\"a\":4}" | bq-write --create --dead refused race.t
	gcs-cat refused/_dead | jq .bad | test_lines 3
	standin_rows race.t | jq add | test_lines 1 2 4
'

test_expect_success 'of two writers, the one that has read the table before the other changed it keeps both columns' '
	faults
	standin_table race.two a.json
	{
		typed "{\"a\":1}" && wait_until has_rows race.two 1
		typed "{\"b\":2}" | bq-write --create race.two
		typed "{\"c\":3}"
	} | bq-write --create --strict --max-age 1ms race.two
	standin_columns race.two | test_lines "a:INTEGER b:INTEGER c:INTEGER"
	standin_rows race.two | jq add | test_lines 1 2 3
'

test_expect_success 'under kconsume --into the second batch asks for no table, and the tally balances' '
	faults
	printf "{\"t\":\"%s\",\"a\":%s}\n" x 1 y 2 x 3 y 4 x "\"five\"" y 6 | kproduce -t logs --partition 0
	kconsume -G g -t logs -e --max-records 2 --into "json-decode --typed |
		bq-write --create --metrics counts \"kept.{t}\" && curl -fsS $WRITE_STANDIN/_requests >>asked" 2>stderr
	jq "map(select(.url | contains(\"tables\"))) | length" asked | test_lines 4 4 7
	standin_rows kept.x | jq .a | test_lines 1 3
	test_grep "records_out_total.* 5$" counts
	test_no_grep unaccounted stderr
	standin_rows kept._dead | jq ".letter | fromjson._pipe.offset" | test_lines 4
'

test_expect_success 'the metrics of a service have the rows of each table' '
	faults
	printf "{\"t\":\"%s\"}\n" x y x | kproduce -t served --partition 0
	test_spawn kconsume -G served -t served --max-records 3 --log json --listen 127.0.0.1:0 \
		--into "json-decode --typed | bq-write --create \"served.{t}\"" 2>log
	wait_until grep -q "\"event\":\"batch\"" log
	curl -fsS "http://$(jq -r ".listen // empty" log)/metrics" >metrics
	kill $!
	sed -n "s/^millrace_table_rows.*served\.//p" metrics | sort | test_lines "x\"} 2" "y\"} 1"
'

test_expect_success 'a remembered table that has been dropped, changed or garbled costs only time' '
	faults
	typed "{\"a\":1,\"b\":2}" | in_run bq-write --create stale.t
	standin_table stale.t a.json
	typed "{\"a\":3,\"b\":4}" | in_run bq-write --create --strict stale.t
	standin_rows stale.t | jq add | test_lines 7
	sed s/INTEGER/STRING/ a.json >text.json
	standin_table stale.t text.json
	typed "{\"a\":\"x\"}" | in_run bq-write --create --strict stale.t
	curl -fsS -X DELETE "$WRITE_STANDIN/bigquery/v2/projects/test/datasets/stale/tables/t"
	typed "{\"a\":\"y\"}" | in_run bq-write --create --strict stale.t
	for file in run/*; do echo "{\"at\":" >"$file"; done
	typed "{\"a\":\"z\"}" | in_run bq-write --create --strict stale.t
	standin_rows stale.t | jq -r .a | test_lines y z
	for option in --strict --drop-unknown; do
		standin_table stale.t a.json
		echo "{\"a\":1}" | in_run bq-write stale.t
		standin_table stale.t ab.json
		echo "{\"a\":1,\"b\":2}" | in_run bq-write $option stale.t
		standin_rows stale.t | jq add | test_lines 3
	done
'

test_expect_success 'a token that the Write API refuses is replaced, twice at most' '
	start_standin tokens tokens.py
	export GCE_METADATA_HOST=$(sed s,http://,, tokens.url) MILLRACE_AUTH=metadata
	standin_table denied.t a.json
	standin_script early:UNAUTHENTICATED error:UNAUTHENTICATED
	echo "{\"a\":1}" | in_run bq-write denied.t
	has_rows denied.t 1
	curl -fsS "$(<tokens.url)/_requests" | jq length | test_lines 3
	standin_script early:UNAUTHENTICATED{,,,,,}
	echo "{\"a\":2}" | test_expect_code 1 bq-write denied.t 2>stderr
	test_grep UNAUTHENTICATED stderr
	standin_script
'

test_done
