#!/usr/bin/env bash
# What the SQL tools print and refuse. t5100 to t5300 run it, and t/services/t5000 parses it.
. "$(dirname "$0")/lib/test.sh"

# schema 'NAME:TYPE[:MODE] ...'
schema() {
	jq -Rc 'split(" ") | map(split(":") | {name: .[0], type: .[1], mode: .[2]})' <<<"$1"
}

schema "id:INT64:REQUIRED at:TIMESTAMP:REQUIRED day:DATE local:DATETIME n:INTEGER f:FLOAT t:TIME tags:STRING:REPEATED" >s.json
# shellcheck disable=SC2034
mirror=(--staging d.changes --target d.rows --schema s.json --key id)

# refuses STATUS REGEX COMMAND...: and prints no SQL.
refuses() {
	test_expect_code "$1" "${@:3}" >out 2>err
	test_grep "$2" err
	test ! -s out
}

test_expect_success 'a table name that could be SQL is refused' '
	for name in "d.t\`; DROP TABLE x; --" "d.t x" "d\`.t" "p\`.d.t" "d.{{x}}" "d.t
" rows d. .t ""; do
		refuses 2 "^bq-merge-sql: --target" bq-merge-sql "${mirror[@]}" --target "$name"
		refuses 2 "^bq-table-sql: --table" bq-table-sql changes --table "$name"
		refuses 2 "^bq-monitor-sql: --table" bq-monitor-sql freshness --table "$name"
	done
	refuses 2 --region bq-monitor-sql cost --region "us\`"
	refuses 2 --project bq-monitor-sql cost --region us --project "p\`"
	refuses 2 --dataset bq-table-sql load --dataset "d\`" --type a --schema s.json
'

test_expect_success 'a project may be joined by a dot or a colon' '
	bq-table-sql changes --table my-project:d.t >out
	test_grep "TABLE \`my-project.d.t\`," out
	bq-table-sql changes --table example.com:p.d.t-1 >out
	test_grep "TABLE \`example.com:p.d.t-1\`," out
'

test_expect_success 'a column name that could be SQL is refused, at any depth and in any option' '
	for name in "a\`b" "a\\" "a
b" "{{x}}" _PARTITIONTIME "$(printf "%0301d" 0)"; do
		jq --arg name "$name" ". + [{name: \"r\", type: \"RECORD\", fields: [{name: \$name, type: \"STRING\"}]}]" s.json >bad.json
		refuses 1 "bad.json: column" bq-merge-sql "${mirror[@]}" --schema bad.json
	done
	refuses 2 --order bq-merge-sql "${mirror[@]}" --order "a\`"
	refuses 2 --arrival bq-merge-sql "${mirror[@]}" --arrival "a..b"
	refuses 2 --valid-from bq-merge-sql "${mirror[@]}" --history --valid-from "now()"
	schema "id:INT64 _SINCE:STRING" >bad.json
	refuses 1 "needs the name _SINCE" bq-merge-sql "${mirror[@]}" --schema bad.json
'

test_expect_success 'a description stays inside its string' '
	echo "[{\"name\":\"id\",\"type\":\"INT64\",\"description\":\"a\\u0027\\\\\\n{{\"}]" >described.json
	bq-table-sql target "${mirror[@]}" --schema described.json | grep OPTIONS | tr "\047" Q |
		test_lines "  \`id\` INT64 OPTIONS (description = Qa\\Q\\\\\\x0a\\x7b\\x7bQ),"
'

test_expect_success '--since takes a time, in UTC, or a template, and nothing else' '
	bq-merge-sql "${mirror[@]}" --since 2026-01-31T09:00+09:00 >out
	test_grep "TIMESTAMP .2026-01-31T00:00:00Z., INTERVAL 10 MINUTE" out
	refuses 2 "neither a time" bq-merge-sql "${mirror[@]}" --since yesterday
	refuses 2 "no double quote" bq-merge-sql "${mirror[@]}" --since "{{ x }}\"); DROP"
	refuses 2 "neither a date" bq-table-sql load --dataset d --type a --schema s.json --date 2026-02-30
'

test_expect_success 'ingestion time adds a day to the overlap' '
	bq-merge-sql "${mirror[@]}" --order kafka_ts | test_grep "INTERVAL 1450 MINUTE" -
'

test_expect_success 'only a batch that touches the NULL partition is merged with a predicate that has OR' '
	bq-merge-sql "${mirror[@]}" --partition-by day >out
	sed "/IF _has_nulls THEN/,/ELSE/d" out | grep "BETWEEN _min_touched" >predicates
	test_no_grep " OR " predicates
	test_no_grep "_since OR" out
'

# BigQuery partitions by DATETIME_TRUNC, but does not prune through it.
test_expect_success 'each kind of partition has its expression, in the table and in the bounds' '
	while read -r expression options; do
		bq-table-sql target "${mirror[@]}" --partition-by $options | tr -d " \`" | grep -Fx "PARTITIONBY$expression"
		bq-merge-sql "${mirror[@]}" --partition-by $options | sed "s/T\.\`//g" | tr -d " \`" |
			grep -F "AND(${expression/DATETIME/TIMESTAMP}INUNNEST(_touched)"
	done <<-EOT
		TIMESTAMP_TRUNC(at,DAY) at
		TIMESTAMP_TRUNC(at,HOUR) AT --granularity hour
		day day
		DATE_TRUNC(day,MONTH) day --granularity month
		DATETIME_TRUNC(local,YEAR) local --granularity year
	EOT
	bq-table-sql target "${mirror[@]}" --partition-by n --range -10,100,5 --require-partition-filter | tail -n 3 | test_lines \
		"PARTITION BY RANGE_BUCKET(\`n\`, GENERATE_ARRAY(-10, 100, 5))" "CLUSTER BY \`id\`" "OPTIONS (require_partition_filter = TRUE);"
'

test_expect_success 'options that cannot work together are refused' '
	while IFS="|" read -r message options; do
		refuses 2 "$message" bq-merge-sql "${mirror[@]}" $options
	done <<-EOT
		no top-level column .nope.; it has .id.|--key nope
		names id twice|--key ID
		FLOAT64, which cannot be a key|--key f
		ARRAY<STRING>, which cannot be a key|--key tags
		not among the target|--exclude id
		BigQuery partitions by|--partition-by f
		has no hours|--partition-by day --granularity hour
		--range is for an INT64|--partition-by day --range 0,9,1
		need --partition-by|--granularity month
		needs --partition-by|--immutable-partition
		leave out --soft-delete|--history --soft-delete
		needs --history|--valid-from at
		needs --order|--delete-when TRUE
		use an INT64|--order f
		three different|--target d.changes
		whole seconds|--overlap 1500ms
		the limit is|--look-back 99999d
		unexpected operand|s.json
	EOT
	for range in 0,9 9,0,1 0,9,0 0,9,1,1 a,9,1; do
		refuses 2 "needs --range" bq-table-sql target "${mirror[@]}" --partition-by n --range $range
	done
	refuses 2 "must be one of: staging, target" bq-table-sql tagret
	refuses 2 "cdc does not take it. Leave it out; the options of cdc are --table, --schema," bq-table-sql cdc --history
	refuses 2 "so leave them out" bq-table-sql staging "${mirror[@]}" --order n
	refuses 2 "errors does not take it" bq-monitor-sql errors --region us --max-lag 1h
'

test_expect_success 'a report looks in the US by default, but an alert must name its region' '
	for kind in apply errors cost volume; do
		bq-monitor-sql $kind >out 2>err
		test_grep "region-us" out
		test_grep "--region" err
	done
	for alert in "apply --max-gap 1h" "apply --max-staleness 1h" "errors --max-errors 0" "cost --max-bytes 1" "volume --min-rows 1"; do
		refuses 2 "--region is needed" bq-monitor-sql $alert
	done
'

test_expect_success 'only keys stay REQUIRED, and the target has Kafka columns only if asked' '
	bq-table-sql staging "${mirror[@]}" | grep "NOT NULL" | awk "{ print \$1 }" | test_lines "\`id\`" _op _seq
	schema "id:INT64 _op:STRING _seq:STRING _kafka_ts:TIMESTAMP" >staged.json
	bq-table-sql target "${mirror[@]}" --schema staged.json | grep "^ " | test_lines "  \`id\` INT64," "  _seq STRING"
	test "$(bq-table-sql target "${mirror[@]}" --meta | grep -c _kafka_)" -eq 4
'

test_expect_success 'staging is hourly only if it expires before 10,000 partitions' '
	for expire in 0 415d 417d; do
		bq-table-sql staging "${mirror[@]}" --expire $expire | grep -o "_arrived_at, [A-Z]*"
	done | test_lines "_arrived_at, DAY" "_arrived_at, HOUR" "_arrived_at, DAY"
'

test_expect_success 'a schema may be saved with a BOM and CRLF, or be the whole of bq show' '
	bq-merge-sql "${mirror[@]}" >expect
	{ printf "\357\273\277" && jq "{schema: {fields: .}}" s.json | sed "s/\$/\r/"; } >saved.json
	bq-merge-sql "${mirror[@]}" --schema saved.json | test_cmp expect -
'

test_expect_success 'a faulty schema is refused with the column and the cause' '
	while IFS="|" read -r message text; do
		jq -n "$text" >bad.json
		refuses 1 "bad.json: $message" bq-table-sql staging --table d.t --schema bad.json
	done <<-EOT
		expected a list|[]
		expected a list|{type: "object"}
		field 1 has no "name"|[3]
		column a: "TEXT" is no type|[{name: "a", type: "TEXT"}]
		column a: its mode|[{name: "a", type: "DATE", mode: "OPTIONAL"}]
		column A: the name is used twice|[{name: ("a", "A"), type: "DATE"}]
		column r.a: NUMERIC holds|[{name: "r", type: "RECORD", fields: [{name: "a", type: "NUMERIC", precision: 40}]}]
		column r: expected a list|[{name: "r", type: "RECORD"}]
		column a: a RANGE needs|[{name: "a", type: "RANGE"}]
		column r.*at most 15 deep|reduce range(16) as \$n ([{name: "a", type: "DATE"}]; [{name: "r", type: "RECORD", fields: .}])
	EOT
'

test_expect_success 'a script that BigQuery would find too long is refused' '
	jq ". + [range(3500) | {name: \"a_long_column_name_\(.)\", type: \"DATE\"}]" s.json >wide.json
	refuses 1 "use fewer columns" bq-merge-sql "${mirror[@]}" --schema wide.json
'

test_expect_success 'a wide schema with long names still fits into a view and a script' '
	widen() {
		jq ". + [range($1) | {name: (\"X\" * $2 + \"\\(.)\"), type: \"STRING\", mode: \"REPEATED\"}]" s.json >wide.json
	}
	for size in "490 12" "410 23" "490 27"; do
		widen $size
		test "$(bq-table-sql latest "${mirror[@]}" --schema wide.json | wc -c)" -le 262144
	done
	widen 490 117
	bq-merge-sql "${mirror[@]}" --schema wide.json --history >out
'

cat >old.json <<'EOT'
[{"name": "id", "type": "INTEGER", "mode": "REQUIRED"}, {"name": "s", "type": "STRING", "maxLength": "5"},
 {"name": "d", "type": "NUMERIC", "precision": "10", "scale": "2"}, {"name": "a", "type": "INT64", "mode": "REPEATED"},
 {"name": "r", "type": "RECORD", "fields": [{"name": "x", "type": "INT64", "mode": "REQUIRED"}, {"name": "y", "type": "DATE"}]}]
EOT
cat >altered.sql <<'EOT'
ALTER TABLE `d.t`
  ADD COLUMN IF NOT EXISTS `new` ARRAY<DATE>;

ALTER TABLE `d.t`
  ALTER COLUMN `id` DROP NOT NULL;

ALTER TABLE `d.t`
  ALTER COLUMN `id` SET DATA TYPE NUMERIC,
  ALTER COLUMN `s` SET DATA TYPE STRING,
  ALTER COLUMN `d` SET DATA TYPE BIGNUMERIC(50, 12),
  ALTER COLUMN `r` SET DATA TYPE STRUCT<
    `x` FLOAT64 NOT NULL,
    `y` DATE
  >;
EOT

test_expect_success 'alter adds, relaxes and widens' '
	jq ".[0] = {name: \"ID\", type: \"NUMERIC\"} | del(.[1].maxLength) | .[2] += {type: \"BIGNUMERIC\", precision: 50, scale: 12} |
		.[4].fields[0].type = \"FLOAT\" | [{name: \"new\", type: \"DATE\", mode: \"REPEATED\"}] + ." old.json >new.json
	bq-table-sql alter --table d.t old.json new.json | test_cmp altered.sql -
	bq-table-sql alter --table d.t old.json old.json >out
	test_no_grep ALTER out
'

test_expect_success 'alter --key knows that a mirror has only its key REQUIRED; --table may be left out' '
	schema "id:INT64:REQUIRED a:DATE:REQUIRED b:DATE" >before.json
	schema "id:INT64 a:DATE b:DATE:REQUIRED c:DATE:REQUIRED" >after.json
	bq-table-sql alter --key id before.json after.json 2>err | grep . | tr -d "\`" | test_lines \
		"ALTER TABLE DATASET.TABLE" "  ADD COLUMN IF NOT EXISTS c DATE;" \
		"ALTER TABLE DATASET.TABLE" "  ALTER COLUMN id DROP NOT NULL;"
	test_grep "without --table" err
'

test_expect_success 'alter refuses what DDL cannot do, with the way out' '
	while IFS="|" read -r message edit; do
		jq "$edit" old.json >new.json
		refuses 1 "column $message" bq-table-sql alter --table d.t old.json new.json
	done <<-EOT
		s is gone.*RENAME COLUMN|.[1].name = "z"
		z is new and REQUIRED.*make it NULLABLE|. + [{name: "z", type: "DATE", mode: "REQUIRED"}]
		s becomes REQUIRED|.[1].mode = "REQUIRED"
		s changes between an array|.[1].mode = "REPEATED"
		s goes from STRING.5. to STRING.4.|.[1].maxLength = 4
		id goes from INT64 to STRING.*CREATE TABLE|.[0].type = "STRING"
		id goes from INT64 to NUMERIC.18, 0.|.[0] += {type: "NUMERIC", precision: 18}
		d goes from NUMERIC.10, 2. to NUMERIC.10, 3.|.[2].scale = 3
		d goes from NUMERIC.10, 2. to INT64|.[2].type = "INT64"
		a is an array|.[3].type = "NUMERIC"
		r.z is a new field.*bq update|.[4].fields += [{name: "z", type: "DATE"}]
		r.x is relaxed.*bq update|.[4].fields[0].mode = "NULLABLE"
		r has its fields in another order|.[4].fields = [.[4].fields[1, 0]]
	EOT
	refuses 1 "goes from BIGNUMERIC to FLOAT64" bq-table-sql alter <(schema n:BIGNUMERIC) <(schema n:FLOAT)
	test_grep "cannot make 1 of the changes, so no SQL" err
'

test_expect_success 'cdc takes 16 key columns and clusters by four, but not 17, a FLOAT64 or a TIME' '
	schema "$(echo k{1..17}:INT64)" >keys.json
	cdc=(bq-table-sql cdc --table d.t --max-staleness 90m)
	"${cdc[@]}" --schema keys.json --key "$(echo k{1..16} | tr " " ,)" --change-history | tail -n 2 | test_lines \
		"CLUSTER BY \`k1\`, \`k2\`, \`k3\`, \`k4\`" "OPTIONS (max_staleness = INTERVAL 90 MINUTE, enable_change_history = TRUE);"
	refuses 2 "at most 16" "${cdc[@]}" --schema keys.json --key "$(echo k{1..17} | tr " " ,)"
	refuses 2 FLOAT64 "${cdc[@]}" --schema s.json --key f
	refuses 2 TIME "${cdc[@]}" --schema s.json --key t
'

test_expect_success 'a materialized view is at least twice as stale as its base' '
	view=(bq-table-sql materialized-view --table d.v --from d.t)
	"${view[@]}" --base-staleness 45m | grep -F 1:30:0
	"${view[@]}" --base-staleness 5m | grep -F 0:30:0
	"${view[@]}" --base-staleness 45m --max-staleness 1d | grep -F 24:0:0
	"${view[@]}" --base-staleness 36h | grep -F 72:0:0
	refuses 2 "36h at most" "${view[@]}" --base-staleness 2161m
	refuses 2 "at least twice" "${view[@]}" --base-staleness 45m --max-staleness 89m
'

test_expect_success 'changes covers a day at most, and export needs a folder in GCS' '
	bq-table-sql changes --table d.t --since 2026-01-01 --until 2026-01-02 >out
	refuses 2 "one day at most" bq-table-sql changes --table d.t --since 2026-01-01 --until 2026-01-02T00:00:01
	bq-table-sql export --table d.t --to gs://b/x/ --format parquet | grep -F "gs://b/x/part-*.parquet"
	for url in s3://b gs:// "gs://b/*.json"; do
		refuses 2 "needs gs://" bq-table-sql export --table d.t --to "$url"
	done
'

test_expect_success 'logs serves each type of a keep-file once, with its own schema' '
	mkdir schemas
	schema a:INT64 >schemas/A.json
	schema b:DATE >schemas/b-1.json
	printf "# types\r\nA\r\n\r\nb-1\r\nA" >keep.txt
	bq-table-sql logs --from gs://b --keep-file keep.txt --schema-dir schemas |
		grep -A 1 --no-group-separator EXTERNAL | tr -d "\`" | test_lines \
		"CREATE OR REPLACE EXTERNAL TABLE logs.a_files (" "  a INT64" "CREATE OR REPLACE EXTERNAL TABLE logs.b_1_files (" "  b DATE"
'

test_expect_success 'logs refuses types that would share a table, and a column that is a key of the path' '
	logs=(bq-table-sql logs --dataset d --from gs://b --schema s.json)
	refuses 1 "both have the table a_b" "${logs[@]}" --type A-B,a_b
	refuses 1 "both have the table a_files" "${logs[@]}" --type a,a_files
	schema Hour:INT64 >hour.json
	refuses 1 "partition-path --drop" "${logs[@]}" --type a --schema hour.json
'

test_done
