#!/usr/bin/env bash
# The settings, limits and failures of bq-mirror.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/bigquery.sh
. "$T/lib/bigquery.sh"
# shellcheck source=lib/mirror.sh
. "$T/lib/mirror.sh"

# layout TABLE: its partition column, the size of a partition, and its clustering.
layout() {
	bq_table "$target.public_$1" | jq -r '(.timePartitioning // .rangePartitioning) as $by |
		"\($by.field) \($by.type // $by.range.interval) \(.clustering.fields | join(","))"'
}

fresh
test_expect_success 'by default a table is partitioned by an integer key, or else by a time that stays' '
	land a "id*:int32 created_at:timestamp" "{id: 1} | c(10)"
	land b "id*:string seen:timestamp created_at:timestamp" "{id: \"x\"} | c(10)"
	land c "id*:string seen:timestamp" "{id: \"x\"} | c(10)"
	mirror
	{ layout a && layout b && layout c; } | test_lines "id 500000 id" "created_at MONTH id" "null null id"
'

test_expect_success 'a target whose partitions expire gets a notice' '
	jq -n "{timePartitioning: {type: \"MONTH\", field: \"created_at\", expirationMs: \"259200000\"}}" | patch_table $target.public_b
	mirror
	grep "partitions of .* expire" err | cut -d " " -f 2 | test_lines public_b:
'

fresh
test_expect_success 'a column that is no longer excluded gets the values that were merged without it' '
	for table in old recent; do land $table "id*:int32 v:string" "{id: 1, v: \"x\"} | c(10)"; done
	arrived_at old 2020-01-01
	mirror --settings <(echo "* --exclude v")
	mirror
	{ rows old && rows recent; } | test_lines "1 x" "1 x"
	land old "id*:int32 v:string new:string" "{id: 2, new: \"n\"} | c(11)"
	mirror public_old
	told | test_lines "public_old merged 1"
	land recent "id*:int32 v:string" "{id: 1, v: \"y\"} | u(11)"
	mirror --settings <(echo "* --exclude v") public_recent
	bq_query "ALTER TABLE $target.public_recent DROP COLUMN v"
	mirror public_recent
	rows recent | test_lines "1 y"
'

fresh
test_expect_success 'a name with a space is quoted, and a misspelt one is noticed where a scheduler runs table by table' '
	events t "id*:int32 v:string w:string" "{id: 1, v: \"x\", w: \"y\"} | c(10)" | sed "s/\"v\"/\"v #1\"/g" | stage
	echo "* --exclude \"v #1\",$(printf "\47w 2\47") # both" >settings
	for operand in --list public_t; do
		mirror --settings settings $operand
		sed -n "s/.*excludes the column//p" err | test_lines " w 2, which no table has"
	done
	rows t | test_lines "1 y"
'

fresh
test_expect_success 'ending an exclusion after staging has expired takes a new snapshot' '
	land t "id*:int32 v:string" "{id: 1, v: \"x\"} | c(10)"
	arrived_at t 2020-01-01
	jq -n "{creationTime: \"1\"}" | patch_table $staging.public_t
	mirror --settings <(echo "* --exclude v")
	jq -n "{timePartitioning: {type: \"DAY\", field: \"_arrived_at\", expirationMs: \"259200000\"}}" |
		patch_table $staging.public_t
	test_expect_code 1 mirror
	test_grep "old values of a column that was excluded.*--sweep --since 1970-01-01" err
	land t "id*:int32 v:string" "{id: 1, v: \"y\"} | last_r(20)"
	mirror --sweep --since 1970-01-01
	mirror
	rows t | test_lines "1 y"
'

fresh
test_expect_success 'so it does when no value of the column is left, but a new column needs none' '
	land t "id*:int32 v:string" "{id: 1, v: \"x\"} | c(10)"
	jq -n "{creationTime: \"1\"}" | patch_table $staging.public_t
	echo "* --exclude v" >settings
	mirror --settings settings
	jq -n "{timePartitioning: {type: \"DAY\", field: \"_arrived_at\", expirationMs: \"259200000\"}}" |
		patch_table $staging.public_t
	bq_query "DELETE FROM $staging.public_t WHERE TRUE"
	land t "id*:int32 v:string new:string" "{id: 2} | c(11)"
	mirror --settings settings
	test_expect_code 1 mirror
	test_grep "old values of a column that was excluded" err
'

fresh
export columns="id*:int32 at:timestamp ssn:string"
test_expect_success 'a file sets partitions, clustering, styles and exclusions, also as Windows saves it' '
	for table in a b; do
		land $table "$columns" "({id: (1, 2), at: \"2026-01-05T00:00:00Z\"} | c(10) | .ts = 1e12), ({id: 2} | d(11) | .ts = 2e12)"
	done
	land c "id*:int32" "({id: 1} | c(10)), ({id: 1} | d(11))"
	cat >settings <<-EOT
		# for all that have these columns
		*         --exclude ssn,password --partition-by at --granularity=year
		*         --soft-delete
		public.b  --history --cluster-by at,id  # audited
		public_x  --history
	EOT
	{ printf "\357\273\277" && sed "s/\$/\r/" settings; } >saved
	mirror --settings saved
	grep "which no table has" err | test_lines "bq-mirror: --settings excludes the column password, which no table has"
	test_grep "saved:5: staging has no table public_x" err
	{ layout a && layout b && layout c; } | test_lines "at YEAR id" "at YEAR at,id" "id 500000 id"
	rows a | test_lines "1 2026-01-05T00:00:00Z false" "2 2026-01-05T00:00:00Z true"
	rows b "id, _deleted, _valid_from" | test_lines "1 false 2001-09-09T01:46:40Z" "2 false 2001-09-09T01:46:40Z" "2 true 2033-05-18T03:33:20Z"
	rows c | test_lines "1 true"
'

test_expect_success 'a target keeps its style and partitions, and takes new clustering' '
	land b "$columns" "{id: 1} | d(12)"
	echo "public_b --cluster-by id" >settings
	mirror --settings settings
	layout b | test_lines "at YEAR id"
	rows b "id, _deleted" | test_lines "1 false" "1 true" "2 false" "2 true"
	echo "public_b --exclude ssn" >settings
	mirror --settings settings
	test_grep "excluded column ssn keeps its old values until you drop it" err
'

test_expect_success 'a setting that cannot hold fails its table alone, and dropping the target mends that' '
	while IFS="|" read -r line message; do
		echo "public_a $line" >settings
		test_expect_code 1 mirror --settings settings
		test_grep "^bq-mirror: public_a: .*$message" err
		told | test_lines "public_a failed 0" "public_b idle 0" "public_c idle 0"
	done <<-EOT
		--exclude snn|settings:1: the table has no column snn
		--partition-by id|is not partitioned by id
		--exclude id|see bq-mirror --help
		--history|was not made with --history
	EOT
	bq_query "DROP TABLE $target.public_a"
	mirror --settings settings
	rows a "id, _deleted" | test_lines "1 false" "2 false" "2 true"
'

test_expect_success 'wrong options and settings are refused before anything runs' '
	before=$(bq_jobs length)
	while IFS="|" read -r line message; do
		printf "\n%s\n" "$line" >settings
		test_expect_code 2 mirror --settings settings
		test_grep "settings:2: $message" err
	done <<-EOT
		t --histroy|unknown option --histroy
		t --history=yes|--history takes no value
		t --key|--key needs a value
		t --granularity week|--granularity: .*month
		t --exclude "a b|a quote is not closed
		--history|a line starts with a table
	EOT
	test_expect_code 2 mirror --target "test.$staging"
	test_expect_code 2 mirror --target "a\`b"
	test_expect_code 2 mirror --since yesterday
	test_expect_code 2 mirror -j 0
	test "$(bq_jobs length)" -eq "$before"
	test_expect_code 1 mirror --staging absent
	test_expect_code 1 mirror public_nope
	test_grep "public_nope is no staging table" err
'

fresh
test_expect_success 'a table that is no mirror is left alone, and so is a column of another type' '
	land a "id*:int32" "{id: 1} | c(10)"
	land b "id*:int32 v:string" "{id: 1, v: \"x\"} | c(10)"
	bq_query "CREATE TABLE \`$target.public_a\` (id INT64); CREATE TABLE \`$target.public_b\` (id INT64, v DATE, _seq STRING)"
	test_expect_code 1 mirror
	test_grep "public_a is no mirror" err
	test_grep "public_b cannot take the rows.* v .*drop that column" err
	bq_query "ALTER TABLE $target.public_a RENAME TO old; ALTER TABLE $target.public_b DROP COLUMN v"
	mirror
	rows b | test_lines "1 x"
'

fresh
test_expect_success 'a staging table of bq-table-sql is mirrored once the settings give its key' '
	echo "[{\"name\":\"id\",\"type\":\"INT64\"}]" >schema.json
	bq-table-sql staging --table $staging.public_t --schema schema.json | bq-run
	events t "id*:int32" "({id: (1, 2)} | c(10)), ({id: 1} | d(11))" | cdc-unwrap | bq-write $staging.public_t
	test_expect_code 1 mirror
	test_grep "give it --key" err
	mirror --settings <(echo public_t --key id)
	rows t | test_lines 2
'

fresh
test_expect_success '--dry-run changes nothing, and prints SQL that does the work' '
	land t "id*:int32" "{id: 1} | c(10)"
	mirror --dry-run
	test_expect_code 22 bq_table $target.public_t
	bq-run lines
	rows t | test_lines 1
'

fresh
test_expect_success 'a backlog that is over the cap is merged with --slice' '
	land t "id*:int32" "{id: range(300)} | c(10)"
	for day in 1 2 3; do
		arrived_at t 2020-01-0$day "MOD(id, 3) = $day - 1"
	done
	test_expect_code 1 mirror --max-bytes-billed 150K
	test_grep "public_t: for a backlog, --slice 1h" err
	test_expect_code 1 mirror --max-bytes-billed 1K --slice 1h
	test_no_grep "for a backlog" err
	mirror --max-bytes-billed 150K --slice 1h
	told | test_lines "public_t merged 300"
	rows t "COUNT(*)" | test_lines 300
'

fresh
test_expect_success 'one failure stops no other table, a passing one gives 75, and the next run catches up' '
	for table in a b c; do land $table "id*:int32" "{id: 1} | c(10)"; done
	bq_trouble "MERGE \`$target.public_a" backendError
	test_expect_code 75 mirror -j 1 --metrics metrics
	told | test_lines "public_a failed 0" "public_b merged 1" "public_c merged 1"
	grep ^millrace_mirror_failed metrics | cut -d " " -f 2 | test_lines 1 0 0
	bq_trouble
	mirror
	told | test_lines "public_a merged 1" "public_b idle 0" "public_c idle 0"
'

test_expect_success 'tables run side by side up to --jobs, and TERM cancels their jobs' '
	for table in a b c; do land $table "id*:int32" "{id: 2} | c(11)"; done
	bq_trouble "MERGE " hold
	bq-mirror --staging $staging --target $target -j 2 >lines &
	wait_until bq_jobs "map(select(.status.held)) | length == 2"
	kill $!
	test_expect_code 1 wait $!
	told | test_lines "public_a failed 0" "public_b failed 0"
	wait_until bq_jobs "all(.status.state == \"DONE\")"
	bq_trouble
	mirror
	told | test_lines "public_"{a,b,c}" merged 1"
'

test_expect_success 'dead letters in staging are mentioned' '
	land a "id*:int32 v:string" "{id: 3, v: \"x\"} | c(12)"
	land a "id*:int32 v:boolean" "{id: 4, v: true} | c(13)"
	mirror
	test_grep "$staging._dead holds dead letters" err
'

fresh
test_expect_success 'the replay of bq-write(1) deletes the letters that it has stored, and keeps one that dies again' '
	land t "id*:int32 size:int32 n:int32" "{id: 1} | c(10)"
	land t "id*:int32 size:string" "{id: 2, size: \"L\"} | c(11)"
	land t "id*:int32 n:string" "{id: 3, n: \"x\"} | c(12)"
	events t "id*:int32" "{id: 4} | c(13)" | cdc-unwrap --typed --seq absent | bq-write --create "$staging.{_pipe.table}"
	sed -n "/^set -o pipefail/,/DELETE/{s/staging\./$staging./;p}" "$T/../man/bq-write.1" | bash
	mirror
	rows t "id, size_string" | test_lines "1 null" "2 L" "4 null"
	bq_query "SELECT letter FROM $staging._dead" | jq ".letter | fromjson | .id" | test_lines 3
'

test_done
