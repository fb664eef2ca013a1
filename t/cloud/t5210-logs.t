#!/usr/bin/env bash
# What log tables take from Google's documentation alone. No stand-in reads files; t/t5210 has a model.
if [ -z "${MILLRACE_CLOUD_BUCKET:-}" ]; then
	echo "1..0 # SKIP MILLRACE_CLOUD_BUCKET is not set"
	exit
fi
. "$(dirname "$0")/bigquery.sh"
# shellcheck source=t/lib/codec.sh
. "$T/lib/codec.sh"
# shellcheck source=t/lib/shapes.sh
. "$T/lib/shapes.sh"
scratch_in "gs://$MILLRACE_CLOUD_BUCKET"

# store_in TYPE DAY [OPTION]...
store_in() {
	partition-path "type=$1/ymd=2026-01-0$2/hour=07" | gcs-put "${@:3}" "$url"
}

# put TYPE DAY LINE
put() {
	typed "$3" | store_in "$1" "$2" --format parquet
}

# load DAY OPTION...
load() {
	bq-table-sql load --from "$url" --dataset "$DATASET" --date "2026-01-0$1" "${@:2}" | tee script.sql | bq-run
}

# pick VIEW EXPRESSION: its value in each row, by id.
pick() {
	echo "SELECT $2 AS v FROM $DATASET.$1 ORDER BY id" | bq-run -q | jq -c .v | paste -s -d " "
}

test_expect_success 'a load job and an external table find columns by name, whatever each file has' '
	for day in 1 2; do
		put A $day "{\"id\":${day}1,\"r\":{\"a\":1,\"b\":2}}"
		put A $day "{\"more\":\"x\",\"r\":{\"b\":3},\"id\":${day}2}"
	done
	load 1 --type A
	test_grep "OVERWRITE PARTITIONS" script.sql
	pick a "[IFNULL(r.a, 0), r.b, hour]" | test_lines "[1,2,7] [0,3,7] [1,2,7] [0,3,7]"
	pick a more | test_lines "null \"x\" null \"x\""
'

test_expect_success 'a load job replaces its day alone, and is billed nothing' '
	load 2 --type A
	bq-run script.sql
	pick a_loaded id | test_lines "11 12 21 22"
	echo "SELECT COUNT(*) > 0 AND IFNULL(SUM(total_bytes_billed), 0) = 0 AS free FROM \`region-us\`.INFORMATION_SCHEMA.JOBS_BY_USER
		WHERE statement_type = \"LOAD_DATA\" AND query LIKE \"%$DATASET%\"" | bq-run | test_lines "{\"free\":true}"
'

test_expect_success 'a copy takes a new field and a wider number, and the view passes over the narrower files' '
	put A 3 "{\"id\":31,\"r\":{\"b\":4}}"
	put A 3 "{\"id\":32,\"r\":{\"b\":4.5,\"c\":true}}"
	put A 4 "{\"id\":41,\"r\":{\"b\":5.5}}"
	load 3 --type A
	pick a r.b | test_lines "2 3 2 3 4 4.5 5.5"
'

test_expect_success 'maps and null items are read as the manual says, by a job and from the files' '
	for day in 1 2; do
		echo "{\"id\":$day,\"m\":{\"k\":1},\"l\":[2,null]}" | as_avro "$(avro_record id \"int\" \
			m "{\"type\":\"map\",\"values\":\"int\"}" l "{\"type\":\"array\",\"items\":[\"null\",\"int\"]}")" | store_in B $day --format parquet
	done
	load 1 --type B
	pick b m.key_value | test_lines "[{\"key\":\"k\",\"value\":1}] [{\"key\":\"k\",\"value\":1}]"
	pick b l.list | test_lines "[{\"element\":2},{\"element\":null}] [{\"element\":2},{\"element\":null}]"
'

test_expect_success 'a bad JSON row stops its type alone, unless --max-bad-records lets it go' '
	mkdir schemas
	echo "[{\"name\":\"id\",\"type\":\"INT64\"}]" | tee schemas/C.json >schemas/D.json
	printf "{\"id\":%s}\n" 1 "\"x\"" | store_in C 1
	echo "{\"id\":2}" | store_in D 1
	test_expect_code 1 load 1 --schema-dir schemas 2>err
	test_grep "type=C: " err
	pick d_loaded id | test_lines 2
	load 1 --schema-dir schemas --max-bad-records 1
	pick c_loaded id | test_lines 1
'

test_asking 'a variable of a script prunes the days of an external table' '
	mkdir pruned
	echo "[{\"name\":\"id\",\"type\":\"INT64\"}]" >pruned/E.json
	echo "{\"id\":1}" | store_in E 1
	bq-table-sql logs --from "$url" --dataset "$DATASET" --type E --schema-dir pruned | bq-run
	echo "{\"id\":\"fails any query that reads it\"}" | store_in E 2
	billed "one day of files" <<-END
		DECLARE _day DATE DEFAULT "2026-01-01";
		SELECT id FROM $DATASET.e_files WHERE ymd BETWEEN _day AND _day
	END
	test_lines "{\"id\":1}" <rows
	test_expect_code 1 bq-run <<<"SELECT id FROM $DATASET.e_files"
'

test_expect_success 'a DATETIME in Parquet is one in the copy and in the external table, with its list of columns' '
	mkdir local
	echo "[{\"name\":\"id\",\"type\":\"INT64\"},{\"name\":\"seen\",\"type\":\"DATETIME\"}]" >local/F.json
	for day in 1 2; do
		echo "{\"id\":$day,\"seen\":\"2026-01-01T02:03:04\"}" | store_in F $day --format parquet --schema local/F.json
	done
	load 1 --type F
	pick f "seen = DATETIME \"2026-01-01 02:03:04\"" | test_lines "true true"
'

if [ -n "${MILLRACE_CLOUD_CONNECTION:-}" ]; then
	test_expect_success 'a view reads the files through a connection' '
		load 1 --type B --connection "$MILLRACE_CLOUD_CONNECTION"
		pick b id | test_lines "1 2"
	'
fi

test_done
