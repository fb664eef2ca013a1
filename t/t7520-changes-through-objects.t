#!/usr/bin/env bash
# Changes that are stored as objects and read again: their key and their table.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
# shellcheck source=t/lib/shapes.sh
. "$T/lib/shapes.sh"
# shellcheck source=t/lib/typed_changes.sh
. "$T/lib/typed_changes.sh"
use_write_standin

# keys: each record's table, and the columns of its key in their order.
keys() {
	tee records | jq -r ._pipe.table >tables
	columns '[to_entries[] | select(.value[0]? == "key")] | sort_by(.value[1]) | map(.key)' <records |
		paste -d ' ' tables -
}

# store DEST [OPTION]...: the events on standard input, as Parquet.
store() {
	cdc-unwrap --typed | land "$@" --strict
}

# advice PATTERN: the command that the pattern's group finds in the file stderr.
advice() {
	sed -n "s/.*$1.*/\1/p" stderr | head -n 1 | grep .
}

test_expect_success 'changes from Parquet go into the staging table that they would have gone to' '
	event p.t c 1 "{\"b\":1,\"a\":1}" b,a | stage direct
	{
		event p.t t 2 "{}" ""
		event p.t c 3 "{\"b\":1,\"a\":2}" b,a
		event p.t u 4 "{\"b\":1,\"a\":2,\"new\":\"x\"}" b,a
		event p.t t 5 "{}" ""
	} | store one 2>stderr
	test ! -s stderr
	objects one | test_lines 1
	gcs-cat --typed one | keys | uniq | test_lines "p.t [\"b\",\"a\"]"
	for dataset in direct fresh; do
		gcs-cat --typed one | bq-write --create --strict "$dataset.{_pipe.table}"
		standin_get $dataset.p_t ".description | fromjson | [.source, .key, .required]" |
			test_lines "[\"p.t\",[\"b\",\"a\"],[\"b\",\"a\"]]"
	done
	standin_rows direct.p_t | jq -r ._op | test_lines upsert truncate upsert upsert truncate
	gcs-cat one | jq -c ._pipe | uniq | test_lines null
'

test_expect_success 'under --cdc a truncate from Parquet is a dead letter, and the changes after it are not' '
	gcs-cat --typed one | bq-write --create --cdc --dead truncates "native.{_pipe.table}"
	dlq-retry truncates | jq -r ._op | test_lines truncate truncate
	standin_get native.p_t .tableConstraints.primaryKey.columns | test_lines "[\"b\",\"a\"]"
'

test_expect_success 'tables that share a folder stay apart, for dedup-latest and gcs-compact too' '
	for lsn in 1 3; do
		{ event p.a u $lsn "{\"id\":1,\"v\":$lsn}" && event p.b u $lsn "{\"id\":1,\"v\":-$lsn}"; } >events
		store two <events 2>stderr
	done
	for count in 4 2; do
		objects two | test_lines $count
		gcs-cat --typed two | dedup-latest | jq -r "\"\(._pipe.table) \(.v)\"" | sort | test_lines "p.a 3" "p.b -3"
		gcs-compact --older-than 0 two >/dev/null
	done
	cdc-unwrap --typed events | eval "$(advice "put \(partition-path .*\) before the sink")" | land folders 2>quiet
	ls folders | test_lines table=p.a table=p.b
	cdc-unwrap --typed events | eval "$(advice "one table, \(field-edit .*\)")" | land shards 2>>quiet
	objects shards | test_lines 1
	test ! -s quiet
'

test_expect_success 'gcs-compact does not read every footer again for each table of a folder' '
	seq 3000 | jq -c "{_pipe: {table: \"t\(.)\"}, id: .}" | json-decode --typed >many.json
	land many <many.json 2>stderr
	head -n 2 many.json | land many 2>stderr
	(ulimit -t $((5 * ${SLOWDOWN:-1})) && gcs-compact --older-than 0 many) | jq .rows | test_lines 2 2
	objects many | test_lines 3000
'

test_expect_success 'with --keep-pipe each row names its own table' '
	store whole --keep-pipe <events
	objects whole | test_lines 1
	gcs-cat --typed whole | keys | test_lines "p.a [\"id\"]" "p.b [\"id\"]"
'

test_expect_success 'changes with different keys never share an object' '
	for run in 1 2; do
		for key in id "" no id,no; do event p.t c 1 "{\"id\":1,\"no\":2}" "$key"; done | store rekeyed 2>stderr
	done
	test_grep "different keys, and so go to separate objects" stderr
	gcs-compact --older-than 0 rekeyed >/dev/null
	objects rekeyed | test_lines 4
	gcs-cat --typed rekeyed | keys | LC_ALL=C sort | uniq -c | tr -s " " |
		test_lines " 2 p.t [\"id\",\"no\"]" " 2 p.t [\"id\"]" " 2 p.t [\"no\"]" " 2 p.t []"
'

test_expect_success 'a key keeps a column with any name, and one that was only null' '
	typed "{\"a\\n\\\"b\":1,\"none\":null,\"other\":null}" | field-edit --key "none,$(printf "a\n\"b")" | land odd
	gcs-cat --typed odd | columns | test_lines "{\"a\\n\\\"b\":[\"key\",2,\"int53\"],\"none\":[\"key\",1,\"null\"]}"
'

test_expect_success 'changes from NDJSON have no key, and the advice gives them one' '
	{ event p.t c 1 "{\"id\":1,\"x.y z\":1}" "x.y z,id" && event p.t t 2 "{}" ""; } >events
	event p.t u 3 "{\"id\":1,\"x.y z\":1}" "x.y z,id" | cat events - | cdc-unwrap --typed |
		field-edit --rename "x\\.y z=x y" >changes
	gcs-put --no-ledger plain <changes >/dev/null
	for mode in "" --cdc; do
		table=ndjson.t${mode#--}
		head -n 1 changes | bq-write --create --strict $mode $table
		gcs-cat --typed plain | bq-write --create $mode --dead letters$mode $table 2>stderr
		mend=$(advice "put \(field-edit --key .*\) before the sink")
		dlq-retry letters$mode | field-edit --where "_op != truncate" | eval "$mend" | bq-write --create --strict $mode $table
	done
	standin_rows ndjson.t | jq -r ._op | test_lines upsert truncate upsert upsert
	gcs-cat --typed plain | eval "$mend" --strict | dedup-latest | jq -r ._op | test_lines truncate upsert
'

test_expect_success 'partition-path says when it drops a column of the key' '
	for v in 1 2; do event p.t u $v "{\"id\":1,\"r\":\"a\",\"v\":$v}" id,r; done | cdc-unwrap --typed >regions
	partition-path --drop v "v={v}" regions 2>stderr >/dev/null
	test ! -s stderr
	partition-path --drop r "r={r}" regions 2>stderr | land regional
	grep -c "drop r leaves the records without their key.*field-edit --key" stderr | test_lines 1
	gcs-cat --typed --path-keys r regional | field-edit --key id,r | dedup-latest | jq .v | test_lines 2
'

test_expect_success 'dedup-latest prints all such changes, unless it is given --key' '
	for v in 1 2; do event p.t u $v "{\"id\":1,\"v\":$v}"; done | cdc-unwrap --typed | gcs-put --no-ledger twice >/dev/null
	gcs-cat --typed twice | dedup-latest | jq .v | test_lines 1 2
	gcs-cat --typed twice | dedup-latest --key id | jq .v | test_lines 2
'

test_expect_success 'field-edit --key replaces a key, and takes only columns of the shape' '
	typed "{\"a\":1,\"b\":2}" "{\"a\":1}" | field-edit --key a --key b >out
	head -n 1 out | columns | test_lines "{\"a\":\"int53\",\"b\":[\"key\",1,\"int53\"]}"
	rows <out | test_lines "{\"a\":1,\"b\":2}" "--key b: the record'\''s shape has no column b"
	echo "{\"a\":1}" | field-edit --key a | rows >out
	test_grep "no shape.*json-decode --typed" out
	for key in a.b "*" a,a _pipe.key; do
		test_expect_code 2 field-edit --key "$key" </dev/null
	done
'

test_done
