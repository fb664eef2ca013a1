#!/usr/bin/env bash
# bq-mirror keeps the tables of a dataset merged as their sources change.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/bigquery.sh
. "$T/lib/bigquery.sh"
# shellcheck source=lib/mirror.sh
. "$T/lib/mirror.sh"

fresh
test_expect_success 'two commands mirror every table, with no schema or key given' '
	land orders "id*:int32 v:string" "({id: (1, 2, 3), v: \"a\"} | c(10)), ({id: 1, v: \"b\"} | u(11)), ({id: 2} | d(12))"
	land lines "order*:int64 n*:string" "{order: 1, n: (\"x\", \"y\")} | c(13) | .ts = (now - 3600) * 1000"
	bq_query "CREATE TABLE \`$staging.notes\` (n INT64)"
	mirror --metrics metrics
	told | test_lines "public_lines merged 2" "public_orders merged 5"
	jq -r "select(.rows == 2) | .lag_seconds / 600 | floor" lines | test_lines 6
	test "$(jq -s "map(.bytes_billed) | add" lines)" -eq \
		"$(bq_jobs "map(.statistics.query.totalBytesBilled | tonumber) | add")"
	rows orders | test_lines "1 b" "3 a"
	rows lines | test_lines "1 x" "1 y"
	test_grep "^millrace_mirror_rows\{dataset=\"$target\",table=\"public_orders\"\} 5$" metrics
	bq-mirror --staging $staging --list | test_lines public_lines public_orders
'

test_expect_success 'an idle table costs one query, and a row that was stamped before the last run is still found' '
	before=$(bq_jobs length)
	mirror
	told | test_lines "public_lines idle 0" "public_orders idle 0"
	test "$(bq_jobs length)" -eq $((before + 2))
	land orders "id*:int32 v:string" "{id: 4, v: \"late\"} | c(14)"
	arrived_at orders "$(date -d "5 minutes ago" "+%F %T")" "id = 4"
	mirror public.orders
	told | test_lines "public_orders merged 1"
	rows orders | test_lines "1 b" "3 a" "4 late"
'

fresh
test_expect_success 'a table may be named in any script' '
	land 주문 "id*:int32" "{id: 1} | c(10)"
	mirror
	told | test_lines "public_주문 merged 1"
'

fresh
test_expect_success 'a column may be named like anything that the script uses' '
	names=(name place value key_hash deleted_at previous is_new snapshot staging merged_until c d e f k l n o p r s v)
	for table in plain soft history; do
		land $table "id*:string created_at:timestamp ${names[*]/%/:int32}" \
			"({id: \"x\"} | c(10)), (null | t(11)), ({id: \"y\", name: 1, place: 2} | c(12))"
	done
	mirror --settings <(printf "%s\n" "*soft --soft-delete" "*history --history")
	rows plain "id, name, place" | test_lines "y 1 2"
	rows soft "id, _deleted" | test_lines "x true" "y false"
	rows history "id, _deleted" | test_lines "x false" "x true" "y false"
'

fresh
test_expect_success 'a column is added, widened and dropped, and the mirror says so' '
	land t "id*:int32 n:int32 old:string" "{id: (1, 2), n: 1, old: \"o\"} | c(10)"
	mirror
	land t "id*:int64 n:decimal new:string" "{id: 2, n: \"AJY=\", new: \"n\"} | u(11)"
	mirror
	test_grep "public_t: added new" err
	test_grep "public_t: ran ALTER TABLE .* NUMERIC" err
	rows t | test_lines "1 1 o null" "2 1.5 null n"
'

test_expect_success 'a large value that is left out after its column was renamed stays under the old name' '
	land big "id*:int32 doc:string n:int32" "{id: (1, 2), doc: \"old\", n: 1} | c(10)"
	land big "id*:int32 body:string n:int32" "({id: 1, body: \"__debezium_unavailable_value\"}, {id: 2, body: \"new\"}) | u(11)"
	mirror
	rows big | test_lines "1 old null null" "2 null null new"
	land big "id*:int32 doc:string n:int32" "{id: 2, doc: \"__debezium_unavailable_value\"} | u(12)"
	mirror
	rows big | test_lines "1 old null null" "2 null null new"
'

test_expect_success 'it does so too if staging gets the old name only later, and what is set to null stays null' '
	gone="\"__debezium_unavailable_value\""
	for table in late_plain late_soft late_history; do
		land $table "id*:int32 body:string note:string" "({id: 1, body: $gone}, {id: 2, body: \"new\"}, {id: 3, body: $gone}) | u(11)"
		land $table "id*:int32 body:string note:string" "{id: 3} | d(12)"
	done
	late() {
		mirror --settings <(printf "%s\n" "*soft --soft-delete" "*history --history") public_late_{plain,soft,history}
	}
	late
	for table in late_plain late_soft late_history; do
		land $table "id*:int32 doc:string note:string n:int32" "{id: (1, 2, 3), doc: \"old\", note: \"stale\", n: 1} | c(10)"
	done
	late
	rows late_plain "id, doc, body, note, n" | test_lines "1 old null null null" "2 null new null null"
	rows late_soft "id, doc, note, _deleted" | test_lines "1 old null false" "2 null null false" "3 old null true"
	rows late_history "id, doc, note, _valid_to IS NULL AS live" | grep ^1 | test_lines "1 old null true" "1 old stale false"
'

test_expect_success 'and also if only values tell the types, in a printed script and in the view' '
	by_values() {
		jq -nc "$1" | json-decode --typed | field-edit --key id | bq-write --create --strict $staging.public_loose
	}
	by_values "{id: 1, note: null, marks: [], _op: \"upsert\", _seq: \"2\", _unchanged: [\"body\"]}"
	by_values "{id: 1, doc: \"old\", tags: [\"t\"], note: \"stale\", marks: [\"m\"], _op: \"upsert\", _seq: \"1\"}"
	bq-run --schema $staging.public_loose >loose.json
	loose=(--staging $staging.public_loose --schema loose.json --key id)
	bq-table-sql target "${loose[@]}" --target $target.public_loose | bq-run
	bq-merge-sql "${loose[@]}" --target $target.public_loose | bq-run
	rows loose "doc, tags, note, marks" | test_lines "old [\"t\"] null []"
	bq-table-sql latest "${loose[@]}" --target $target.view | sed 1d | bq-run |
		jq -c "[.doc, .tags, .note, .marks]" | test_lines "[\"old\",[\"t\"],null,[]]"
	bq_query "DROP TABLE $staging.public_loose"
'

test_expect_success 'beside such a value, a column that is set to null is null, also where a filter has left it out' '
	land noted "id*:int32 note:string doc:string" "{id: 1, note: \"stale\", doc: \"large\"} | c(10)"
	events noted "id*:int32 note:string doc:string" "{id: 1, note: null, doc: \"__debezium_unavailable_value\"} | u(11)" |
		cdc-unwrap --typed | jq -c "del(.note)" | bq-write --create --strict $staging.public_noted
	mirror public_noted
	rows noted | test_lines "1 null large"
'

test_expect_success 'a column that arrives in the middle of a run is not lost' '
	land t "id*:int64 n:decimal new:string" "{id: 3} | c(12)"
	bq_trouble "CREATE TABLE IF NOT EXISTS" hold
	{ mirror || echo $? >status; } &
	wait_until bq_jobs "any(.status.held)"
	land t "id*:int64 newer:string" "{id: 4, newer: \"n\"} | c(13)"
	bq_trouble
	wait $!
	test_lines 75 <status
	mirror
	rows t "id, newer" | test_lines "1 null" "2 null" "3 null" "4 n"
'

fresh
test_expect_success 'a truncate is applied, and neither it nor a delete is undone by a replay of any age' '
	events t "id*:int32" "{id: (1, 2)} | c(10)" >first
	events t "id*:int32" "{id: 4} | c(21)" >second
	stage <first
	mirror
	land t "id*:int32" "(null | t(20)), ({id: 3} | c(22)), ({id: 4} | d(23))"
	mirror
	rows t | test_lines 3
	bq_query "DELETE FROM $staging.public_t WHERE TRUE"
	cat first second | stage
	mirror
	told | test_lines "public_t merged 3"
	rows t | test_lines 3
'

fresh
test_expect_success '--sweep deletes what a new snapshot lacks, once its end has come, and names a table that it lacks wholly' '
	land t "id*:int32" "({id: 1} | r(10)), ({id: 2} | last_r(10)), ({id: 3} | c(11))"
	land emptied "id*:int32" "{id: 1} | last_r(10)"
	land t "id*:int32" "{id: 1} | r(20)"
	mirror --sweep
	rows t | test_lines 1 2 3
	land t "id*:int32" "({id: 4} | last_r(20)), ({id: 5} | c(21))"
	mirror
	rows t | test_lines 1 2 3 4 5
	mirror --sweep
	rows t | test_lines 1 4 5
	grep "not swept.*TRUNCATE" err | cut -d " " -f 2 | test_lines public_emptied:
	land emptied "id*:int32" "null | t(22)"
	mirror --sweep
	told | test_lines "public_emptied merged 1" "public_t idle 0"
	rows emptied | test_lines
'

fresh
test_expect_success '--sweep refuses a snapshot that outranks a later commit' '
	land t "id*:int32" "({id: 1} | c(15) | .ts = 2e12), ({id: 2} | last_r(20) | .ts = 1e12)"
	test_expect_code 1 mirror --sweep
	test_grep "take another snapshot" err
	land t "id*:int32" "({id: 1} | r(30) | .ts = 3e12), ({id: 3} | last_r(30) | .ts = 3e12)"
	mirror --sweep
	rows t | test_lines 1 3
'

fresh
test_expect_success 'a dump is older than every change, whenever it is loaded' '
	land orders "id*:int32 v:string n:decimal at:timestamp" "({id: 1, v: \"new\"} | u(10)), ({id: 2} | d(11))"
	mirror
	jq -nc "{id: (1, 2, 3), v: \"dump\"}" | cdc-unwrap --dump --typed --key id | bq-write --create $staging.public_orders
	echo "{\"id\":4,\"v\":\"typed\",\"n\":10.50,\"at\":\"2026-01-05T09:00:00+09:00\"}" >orders.ndjson
	sed -n "/^cdc-unwrap --dump/s/staging\./$staging./p" "$T/../man/bq-mirror.1" | bash
	mirror
	rows orders | test_lines "1 new null null" "3 dump null null" "4 typed 10.5 2026-01-05T00:00:00Z"
'

fresh
test_expect_success 'a table without a key is a log, with like rows apart and a message that is read again once' '
	events log "v:string" "({v: (\"a\", \"a\")} | c(10)), ({v: \"a\"} | d(11))" >changes
	cat changes changes | stage
	mirror
	test_grep "public_log: made .* as a log of changes, since the table has no key" err
	stage <changes
	land log "v:string" "null | t(12)"
	stage <landing
	mirror
	rows log "v, _op" | test_lines "a delete" "a upsert" "a upsert" "null truncate"
'

test_expect_success 'a log may start with a dump, which has no Kafka positions' '
	jq -nc "{v: (\"a\", \"a\")}" | cdc-unwrap --dump --typed | bq-write --create $staging.public_dumped
	mirror public_dumped
	land dumped "v:string" "{v: \"b\"} | c(10)"
	mirror public_dumped
	rows dumped v | test_lines a a b
'

fresh
test_expect_success 'a target that is dropped is made anew from staging, and one that was damaged is mended by --since' '
	land t "id*:int32" "{id: (1, 2)} | c(10)"
	arrived_at t 2020-01-01
	mirror
	bq_query "DROP TABLE $target.public_t"
	mirror
	rows t | test_lines 1 2
	bq_query "DELETE FROM $target.public_t WHERE id = 1"
	mirror
	rows t | test_lines 2
	mirror --since 2020-01-01
	rows t | test_lines 1 2
'

test_expect_success 'after both tables are dropped, the deletes of the old source hide no row of a new one' '
	land t "id*:int32" "{id: 1} | d(90)"
	mirror
	bq_query "DROP TABLE $target.public_t; DROP TABLE $staging.public_t"
	land t "id*:int32" "{id: 1} | c(5)"
	mirror
	rows t | test_lines 1
'

test_expect_success 'a target is not made anew from staging that has expired, unless --since says so' '
	bq_query "DROP TABLE $target.public_t"
	jq -n "{creationTime: \"1\", timePartitioning: {type: \"DAY\", field: \"_arrived_at\", expirationMs: \"259200000\"}}" |
		patch_table $staging.public_t
	test_expect_code 1 mirror
	test_grep "changes have expired.*--since 1970-01-01" err
	mirror --since 1970-01-01
	rows t | test_lines 1
'

test_expect_success 'a table fails if its backlog may have expired, but not for being idle' '
	merged_until() {
		bq_table $target.public_t | jq "{labels: (.labels + {millrace_until: \"$(date -d "$1" +%s000)\", millrace_seen: \"0\"})}" |
			patch_table $target.public_t
	}
	arrived_at t 2020-01-01
	merged_until "2 days ago"
	mirror
	told | test_lines "public_t idle 0"
	bq_table $target.public_t | jq -e "now - (.labels.millrace_until | tonumber) / 1000 < 3600"
	merged_until "4 days ago"
	test_expect_code 1 mirror
	test_grep "may have expired.*--sweep --since 1970-01-01" err
	test_expect_code 1 mirror --since "$(date -d "1 day ago" +%F)"
	land t "id*:int32" "{id: 2} | last_r(20)"
	mirror --sweep --since 1970-01-01
	mirror
	rows t | test_lines 2
'

test_done
