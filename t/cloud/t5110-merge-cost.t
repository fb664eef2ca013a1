#!/usr/bin/env bash
# What BigQuery bills for our scripts, and whether it prunes as they assume. The table has 8 days of
# 260 MB each, and the whole file bills some 15 GB. A stand-in runs the same SQL, but prunes nothing.
. "$(dirname "$0")/bigquery.sh"

at_google && ROWS=500000 || ROWS=20
staging=$DATASET.changes target=$DATASET.orders
tables=(--staging "$staging" --target "$target" --key id --partition-by day --require-partition-filter)
jq -n '[{name: "id", type: "INT64"}, {name: "day", type: "DATE"}, {name: "note", type: "STRING"}]' >nullable.json
jq '.[0].mode = "REQUIRED"' nullable.json >required.json
FIRST_DAY="DATE '2026-01-01'"

# is_below BYTES DAYS: less than so many days of the target hold.
is_below() {
	! at_google || test "$1" -lt $(($2 * ROWS * 520))
}

# merge WHAT SCHEMA CHANGE...: stages the changes, runs our script, and prints its bill.
merge() {
	echo "INSERT INTO \`$staging\` (id, day, note, _op, _seq) VALUES $3" | bq-run -q
	bq-merge-sql "${tables[@]}" --schema "$2.json" --overlap 1s | billed "$1"
}

# note_of ID
note_of() {
	echo "SELECT note FROM \`$target\` WHERE id = $1 AND (day IS NULL OR day >= $FIRST_DAY)" | bq-run -q | jq -r .note
}

# read_where WHAT CONDITION: the bill for the notes of those rows. `_day` and `_id` are variables.
read_where() {
	billed "$1" <<-END
		DECLARE _day DATE DEFAULT $FIRST_DAY;
		DECLARE _id INT64 DEFAULT 8;
		SELECT SUM(LENGTH(note)) AS n FROM \`$target\` WHERE $2
	END
}

test_asking 'a first merge fills the target from changes of last week' '
	bq-table-sql staging "${tables[@]}" --schema nullable.json | bq-run -q
	bq-table-sql target "${tables[@]}" --schema nullable.json | bq-run -q
	bq-run -q <<-END
		INSERT INTO \`$staging\` (id, day, note, _op, _seq, _arrived_at)
		SELECT n * 8 + d, DATE_FROM_UNIX_DATE(20454 + d), REPEAT(TO_HEX(SHA256(CAST(n AS STRING))), 8),
		  '\''upsert'\'', '\''1'\'', TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 7 DAY)
		FROM UNNEST(GENERATE_ARRAY(1, $ROWS)) AS n, UNNEST(GENERATE_ARRAY(0, 7)) AS d
	END
	bq-merge-sql "${tables[@]}" --schema nullable.json | billed "the first merge"
	read_where "all 8 days" "day >= _day"
	test_lines "{\"n\":$((8 * ROWS * 512))}" <rows
'

test_asking 'a variable prunes partitions, also with OR IS NULL' '
	bytes=$(read_where "one day" "day BETWEEN _day AND _day")
	is_below $bytes 2
	bytes=$(read_where "one day, OR day IS NULL" "(day BETWEEN _day AND _day OR day IS NULL)")
	test_lines "{\"n\":$((ROWS * 512))}" <rows
	is_below $bytes 2
'

test_asking 'bounds on the key are billed by blocks or by the day' '
	read_where "one key of that day" "day = _day AND id BETWEEN _id AND _id"
	bytes=$(read_where "one key, OR id IS NULL" "day = _day AND (id BETWEEN _id AND _id OR id IS NULL)")
	test_lines "{\"n\":512}" <rows
	is_below $bytes 2
'

# A MERGE may bill the day that it reads, and again the day that it writes. Staging has 8 days more.
test_asking 'a merge of one row prunes the target and staging, whether its key may be null or not' '
	bytes=$(merge "one update, joined with =" required "(8, $FIRST_DAY, '\''a'\'', '\''upsert'\'', '\''2'\'')")
	is_below $bytes 4
	bytes=$(merge "one update, joined on TO_JSON_STRING" nullable "(16, $FIRST_DAY, '\''b'\'', '\''upsert'\'', '\''3'\'')")
	is_below $bytes 4
	note_of 16 | test_lines b
'

test_asking 'so does one that reaches the NULL partition' '
	bytes=$(merge "a row moved to the NULL partition" nullable "(24, NULL, '\''c'\'', '\''upsert'\'', '\''4'\'')")
	is_below $bytes 4
	note_of 24 | test_lines c
'

test_asking 'a target that requires a partition filter takes bounds that are NULL' '
	echo "DELETE FROM \`$staging\` WHERE _seq > '\''1'\''" | bq-run -q
	merge "only the delete of a key that is not there" nullable "(-1, NULL, NULL, '\''delete'\'', '\''5'\'')"
	merge "only deletes" nullable "(32, NULL, NULL, '\''delete'\'', '\''6'\'')"
	note_of 32 | test_lines
'

test_asking '--max-bytes-billed holds for a script, or for each statement' '
	read="SELECT SUM(LENGTH(note)) + RAND() AS n FROM \`$target\` WHERE day = $FIRST_DAY"
	bytes=$(billed "one statement" <<<"$read")
	if bq-run --max-bytes-billed $((bytes * 3 / 2)) <<<"$read; $read" 2>err; then
		answer "two such pass a cap of one and a half: it is for each statement"
	else
		test_grep "bytes billed" err
		answer "two such fail a cap of one and a half: it is for the script as a whole"
	fi
'

test_done
