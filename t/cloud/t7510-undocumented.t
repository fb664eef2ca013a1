#!/usr/bin/env bash
# What we rely on in BigQuery although its documentation does not say it.
. "$(dirname "$0")/bigquery.sh"

sql() {
	bq-run -q <<<"$1"
}

now_ms() {
	sql "SELECT CURRENT_TIMESTAMP() AS at_ms" | jq -r .at_ms | date -f - +%s%3N
}

# stamp_ms ID: nothing until the row can be read.
stamp_ms() {
	bq-run -q --time ms <<<"SELECT stamp FROM \`$DATASET.stamped\` WHERE id = $1" | jq -e .stamp
}

# A merge would pass over a row with the time at which its connection was opened.
test_asking 'the Write API evaluates a default for each append, not once for a connection' '
	sql "CREATE TABLE \`$DATASET.stamped\` (id INT64, stamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP())"
	{
		echo "{\"id\":1}"
		WAIT_SECONDS=120 wait_until stamp_ms 1 >&2
		now_ms >sent
		echo "{\"id\":2}"
	} | bq-write "$DATASET.stamped"
	stamp=$(stamp_ms 2)
	answer "the row was stamped $((stamp - $(<sent))) ms after a query just before it, and $(($(now_ms) - stamp)) ms before one just after"
	test "$stamp" -ge "$(<sent)"
'

test_expect_success 'many appends on one HTTP/2 call all arrive' '
	sql "CREATE TABLE \`$DATASET.many\` (id INT64, pad STRING)"
	at_google && count=50000 || count=200
	seq $count | jq -c "{id: ., pad: (\"x\" * 1000)}" | bq-write --jobs 1 "$DATASET.many"
	sql "SELECT COUNT(DISTINCT id) AS n FROM \`$DATASET.many\`" | test_lines "{\"n\":$count}"
'

test_at_google 'one statement alters several columns' '
	jq -n "[{name: (\"a\", \"b\"), type: \"INT64\", mode: \"REQUIRED\"}]" >old.json
	jq "map({name, type: \"NUMERIC\", description: \"wider\"})" old.json >new.json
	sql "CREATE TABLE \`$DATASET.altered\` (a INT64 NOT NULL, b INT64 NOT NULL)"
	bq-table-sql alter --table "$DATASET.altered" old.json new.json | bq-run -q
	bq-run --schema "$DATASET.altered" | jq -r ".[] | \"\(.type) \(.mode // \"NULLABLE\") \(.description)\"" |
		test_lines "NUMERIC NULLABLE wider" "NUMERIC NULLABLE wider"
'

# The grant is to yourself, on a view of a constant.
test_at_google 'a view that is replaced keeps or loses its description and grants' '
	you=$(sql "SELECT SESSION_USER() AS you" | jq -r .you)
	[[ $you = *.gserviceaccount.com ]] && you=serviceAccount:$you || you=user:$you
	sql "CREATE VIEW \`$DATASET.v\` OPTIONS (description = \"mine\") AS SELECT 1 AS n;
		GRANT \`roles/bigquery.dataViewer\` ON VIEW \`$DATASET.v\` TO \"$you\""
	counts="SELECT (SELECT COUNT(*) FROM $DATASET.INFORMATION_SCHEMA.TABLE_OPTIONS
			WHERE table_name = \"v\" AND option_name = \"description\") AS descriptions,
		(SELECT COUNT(*) FROM \`region-us\`.INFORMATION_SCHEMA.OBJECT_PRIVILEGES
			WHERE object_schema = \"$DATASET\" AND object_name = \"v\") AS grants"
	sql "$counts" | test_lines "{\"descriptions\":1,\"grants\":1}"
	sql "CREATE OR REPLACE VIEW \`$DATASET.v\` AS SELECT 2 AS n"
	after=$(sql "$counts")
	answer "of one description and one grant, it has $after"
'

# bq-mirror knows a lost race by these words.
test_asking 'of transactions that change one table at once, the losers are cancelled whole' '
	sql "CREATE TABLE \`$DATASET.counter\` (n INT64); INSERT INTO \`$DATASET.counter\` (n) VALUES (0)"
	step="UPDATE \`$DATASET.counter\` SET n = n + 1 WHERE TRUE;"
	for run in 1 2 3; do
		{ sql "BEGIN TRANSACTION; $step $step $step $step COMMIT TRANSACTION" 2>err$run && echo 0 || echo $?; } >status$run &
	done
	wait
	won=$(cat status? | grep -cx 0)
	sql "SELECT n FROM \`$DATASET.counter\`" | test_lines "{\"n\":$((4 * won))}"
	! at_google || test $won -lt 3
	for run in 1 2 3; do
		[ "$(<status$run)" != 0 ] || continue
		answer "exit status $(<status$run): $(<err$run)"
		test_grep "due to concurrent update" err$run
	done
'

test_done
