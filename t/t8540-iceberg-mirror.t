#!/usr/bin/env bash
# iceberg-put applies changes: the newest of each key wins, in any order and beside other writers.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/iceberg.sh
. "$T/lib/iceberg.sh"
# shellcheck source=lib/typed_changes.sh
. "$T/lib/typed_changes.sh"

# refused PATTERN OPTION...: the input's one record is a dead letter with this message.
refused() {
	rm -rf letters
	put --no-ledger --dead letters "${@:2}" 2>/dev/null
	gcs-cat letters/_dead/ | jq -r ._pipe.error.message >message
	test_grep "$1" message
}

# at SEQ ROW [PIPE]: an upsert from the source's time 1000, or as PIPE says.
at() {
	changes "u $1 $2" | jq -c "._pipe += {source_ts: 1000} + ${3:-null}"
}

test_expect_success 'the random histories of the MERGE give the rows of its model' '
	BATCHES=6 "$PYTHON" "$T/sql/iceberg_histories.py" iceberg-cat
'

test_expect_success 'so do histories with added, renamed and dropped columns, in any order and batches' '
	"$PYTHON" "$T/sql/iceberg_altered.py"
'

test_expect_success 'the events of two tables, each with its own key, go through a catalog' '
	use_catalog_standin
	{
		event public.a c 1 "{\"id:int32\":1,\"v\":\"x\"}"
		event public.b c 2 "{\"p\":1,\"q\":\"k\",\"v\":1}" q,p
		event public.b c 3 "{\"p\":2,\"q\":\"k\",\"v\":2}" q,p
	} | cdc-unwrap --typed | put "shop.{_pipe.table}"
	{
		event public.a u 4 "{\"id\":1,\"v\":\"y\",\"added\":5}"
		event public.b d 5 "{\"p\":1,\"q\":\"k\",\"v\":0}" q,p
	} | cdc-unwrap --typed | put "shop.{_pipe.table}"
	mirrored shop.public_a | test_lines "{\"id\":1,\"v\":\"y\",\"added\":5}"
	mirrored shop.public_a ._source_ts | test_lines "\"2023-11-14T22:13:20.004Z\""
	mirrored shop.public_b | test_lines "{\"p\":2,\"q\":\"k\",\"v\":2}"
	event public.b t 6 {} "" | cdc-unwrap --typed | put "shop.{_pipe.table}"
	mirrored shop.public_b | test_lines
'

test_expect_success 'a key of each type finds its row within the bounds and partitions' '
	while read -r type by a b c; do
		rm -rf typed
		for batch in "u 1 {id: ($a, $b), v: 1}" "u 2 {id: $c, v: 1}" "u 3 {id: ($c, $a), v: 2}" "d 4 {id: $b}"; do
			changes "$batch" | field-edit --cast "id=$type" | put --no-ledger --key id --partition-by "$by" typed
		done
		mirrored typed .v | test_lines 2 2
	done <<-EOT
		int32 truncate(10,id) -5 3 200
		int64 bucket(2,id) -5 3 "9007199254740993"
		decimal(20,2) truncate(100,id) "-1.25" "0.01" "123456789012345678.00"
		string truncate(1,id) "aaaaaaaaaaaaaaaaaaaa2" "aaaaaaaaaaaaaaaaaaaa1" "ü"
		bytes id "//////////////////////////8=" "AA==" "gA=="
		timestamp day(id) "1969-12-31T23:59:59Z" "2025-01-01T00:00:00Z" "2025-01-01T00:00:00.000001Z"
		date month(id) "1969-12-31" "2025-01-01" "2025-01-02"
		float64 v "NaN" 0.5 -1e300
	EOT
'

test_expect_success 'a part of the key that was only null gets its column later' '
	changes "u 1 {id: 1, part: null, v: 1}" | put --no-ledger --key id,part void
	changes "u 2 {id: 1, part: (\"a\", null), v: 2}" | put --no-ledger --key part,id void
	mirrored void "[.part, .v]" | test_lines "[\"a\",2]" "[null,2]"
'

test_expect_success 'bounds hide no null key from a change, and no null _seq from a truncate' '
	put_lines nulls "{\"id\":1,\"v\":0}" "{\"v\":0}" "{\"v\":0}" "{\"v\":0}"
	apply nulls "u 9 {id: null, v: 9}"
	mirrored nulls .v | test_lines 0 9
	compact nulls >/dev/null
	apply nulls "t 5"
	mirrored nulls .v | test_lines 9
'

test_expect_success 'a late delete does not make the newer ones in its file look old' '
	for change in "d 9 {id: 1}" "d 3 {id: 2}" "u 5 {id: (1, 2)}"; do apply joined "$change"; done
	mirrored joined .id | test_lines 2
'

test_expect_success 'a late change fills an unchanged column of any depth, and only if it set it last' '
	apply late "u 1 {id: 1, doc: {a: [1, null], b: \"x\"}, v: 1}"
	apply late "u 4 {id: 1, v: 4, _unchanged: [\"doc\"]}"
	mirrored late | test_lines "{\"id\":1,\"doc\":{\"a\":[1,null],\"b\":\"x\"},\"v\":4}"
	apply late "u 3 {id: 1, doc: {a: [], c: true}, v: 3}"
	apply late "u 2 {id: 1, doc: {a: [2]}, v: 2}"
	mirrored late | test_lines "{\"id\":1,\"doc\":{\"a\":[],\"c\":true},\"v\":4}"
'

test_expect_success 'a value that is left out after its column was renamed stays under the old name' '
	for e in "c 1 {\"id\":1,\"old\":\"long\",\"n\":1}" "u 2 {\"id\":1,\"new\":\"__debezium_unavailable_value\"}"; do
		event public.r $e | cdc-unwrap --typed | put renamed
	done
	mirrored renamed | test_lines "{\"id\":1,\"old\":\"long\"}"
	event public.r u 3 "{\"id\":1,\"new\":\"short\"}" | cdc-unwrap --typed | put renamed
	mirrored renamed | test_lines "{\"id\":1,\"new\":\"short\"}"
	event public.r u 4 "{\"id\":1,\"old\":\"__debezium_unavailable_value\"}" | cdc-unwrap --typed | put renamed
	mirrored renamed | test_lines "{\"id\":1,\"new\":\"short\"}"
'

test_expect_success 'a late change fills a column that the table gets only then, unless a newer one set it' '
	event public.r u 2 "{\"id\":1,\"new\":\"__debezium_unavailable_value\"}" | cdc-unwrap --typed | put overtaken
	event public.r c 1 "{\"id\":1,\"old\":\"long\",\"n\":1}" | cdc-unwrap --typed | put overtaken
	mirrored overtaken | test_lines "{\"id\":1,\"old\":\"long\"}"
	with=--soft-delete apply unseen "d 9 {id: (1, 2)}" "u 8 {id: 2}" "u 9 {id: 3, doc: null, _unchanged: [\"n\"]}"
	apply unseen "u 1 {id: (1, 2, 3), doc: \"x\", n: 5}"
	mirrored unseen "[.id, .doc, .n]" | test_lines "[1,\"x\",5]" "[2,null,null]" "[3,null,5]"
'

test_expect_success 'keys and unchanged values are found across pages, row groups and spills' '
	awk "BEGIN { for (n = 0; n < 1100000; n++) printf \"{\\\"id\\\":%d,\\\"v\\\":%d}\\n\", n, -n }" |
		json-decode --typed | put --no-ledger large
	ids="(0, 32767, 32768, 524287, 524288, 1048575, 1048576, 1099999)"
	with="--memory 1M" apply large "u 1 {id: $ids, w: (\"x\" * 40000), _unchanged: [\"v\"]}"
	files_of large | test_lines "data 1100000" "data 8" "position 8"
	show large | tail -n 8 | jq -c "[.id + .v, (.w | length)]" | uniq | test_lines "[0,40000]"
	show large | grep -c "\"id\":1048576," | test_lines 1
'

test_expect_success 'a batch ends at --memory, and later if its tables take turns' '
	with="--memory 1M" apply bounded "u 1 {id: range(4000)}"
	show --snapshots bounded | wc -l | test_lines 4
	show bounded | wc -l | test_lines 4000
	with="--memory 1M --jobs 1" apply "bounded{t}" "u 1 {id: range(4000)} | .t = .id % 4"
	show --snapshots bounded0 | wc -l | test_lines 2
'

test_expect_success 'a deleted row stays deleted through compaction, in few files of tombstones' '
	for n in $(seq 12); do apply gone "u $n {id: $n}" "d $((n + 20)) {id: $n}"; done
	compact gone >/dev/null
	test "$(ls gone/_deletes | wc -l)" -le 3
	apply gone "u 20 {id: range(14)}"
	mirrored gone .id | test_lines 0 13
'

test_expect_success 'if those are gone it stops, until it is told to forget them' '
	rm gone/_deletes/*
	test_expect_code 1 apply gone "u 20 {id: 1}" 2>err
	test_grep "_deletes/.* is gone.*--forget-deletes" err
	with=--forget-deletes apply gone "u 20 {id: 1}"
	apply gone "u 20 {id: 2}" "d 40 {id: 0}"
	mirrored gone .id | test_lines 1 13 2
'

test_expect_success 'so it does if one is damaged, which it joins to no other' '
	apply torn "d 5 {id: 1}"
	printf XXXX | dd of="$(echo torn/_deletes/*)" bs=1 seek=20 conv=notrunc status=none
	for change in "u 4 {id: 1}" "d 6 {id: 2}"; do
		test_expect_code 1 apply torn "$change" 2>err
		test_grep "_deletes/.*zstd.*--forget-deletes" err
	done
	with=--forget-deletes apply torn "d 6 {id: 2}"
	apply torn "u 4 {id: (1, 2)}"
	mirrored torn .id | test_lines 1
'

test_expect_success 'after a rollback, the replayed delete and truncate take their rows again' '
	apply back "u 1 {id: 1}" "u 3 {id: (2, 3)}"
	apply back "t 2" "d 4 {id: 2}"
	edit_metadata back "head(0)"
	apply back "t 2" "d 4 {id: 2}"
	mirrored back .id | test_lines 3
'

test_expect_success 'a truncate may come first, and ends a dump that comes later' '
	apply first "t 5"
	apply first "u 4 {id: 1}" "u 6 {id: 2}"
	echo "{\"id\":3}" | cdc-unwrap --dump | put --no-ledger first
	mirrored first .id | test_lines 2
	changes "t 5" | refused "replay it" --partition-by v parted
	with="--partition-by v" apply parted "u 4 {id: 1, v: 1}" "u 6 {id: 2, v: 1}"
	dlq-retry letters | put --no-ledger parted
	mirrored parted .id | test_lines 2
'

test_expect_success 'a soft delete keeps the values, and a table keeps the style that it has' '
	with=--soft-delete apply soft "u 1 {id: (1, 2), v: 7}"
	apply soft "d 2 {id: (1, 3)}" "t 2" "u 3 {id: 4}"
	mirrored soft "[.id, .v, ._deleted]" | test_lines "[1,7,true]" "[2,7,true]" "[3,null,true]" "[4,null,false]"
	with=--soft-delete apply first "d 7 {id: 2}" 2>err
	test_grep "soft-delete is for new tables" err
	mirrored first | test_lines
'

test_expect_success 'changes without a key are a log, and so are any with --append' '
	{ event public.k c 1 "{\"v\":1}" "" && event public.k d 2 "{\"v\":1}" ""; } | cdc-unwrap --typed | put keyless 2>err
	test_grep "no key" err
	event public.k t 3 {} "" | cdc-unwrap --typed | put keyless
	show keyless | jq -r ._op | test_lines upsert delete truncate
	{ event public.k t 1 {} "" && event public.k c 2 "{\"v\":1}" ""; } | cdc-unwrap --typed | put --stats emptied 2>err
	test_grep " 2 in .*, 1 out .*, 1 dropped" err
	changes "u 1 {id: 1}" "u 2 {id: 1}" | field-edit --key id | put --no-ledger --append log
	changes "u 3 {id: 1}" | field-edit --key id | refused "give --append" log
	dlq-retry letters | put --no-ledger --append log
	mirrored log .id | test_lines 1 1 1
'

test_expect_success 'what could leave a wrong row is a dead letter' '
	apply guarded "u 1 {id: 1, v: 1}"
	changes "u 2 {id: 1, v: 2}" | refused "leave out --append" --append guarded
	changes "u 2 {v: 2}" | refused "lacks its key column id" guarded
	changes "u 2 {id: 1, v: 2}" | refused "key column vv is in neither" --key id,vv misspelt
	changes "u 2 {id: [1]}" | refused "no single value" --key id listed
	changes "u 2 {id: 1, _unchanged: [\"id\"]}" | refused "left out the key column" guarded
	changes "u 2 {id: 1, _carried: 1}" | refused "_carried of its own" guarded
	changes "u 2 {id: 1}" | jq -c "._seq = \"2 x\"" | refused "_seq is \"2 x\"" guarded
	changes "u 2 {id: 1}" | jq -c "._seq = \"1\" * 68" | refused "not as cdc-unwrap makes it" guarded
	changes "u 2 {id: 1}" | jq -c "._op = \"c\"" | refused "_op is \"c\"" guarded
	mirrored guarded | test_lines "{\"id\":1,\"v\":1}"
	test ! -e misspelt
'

test_expect_success 'the advice for plain rows, another key and a reserved name works' '
	echo "{\"id\":2,\"v\":2}" | refused "cdc-unwrap.*--dump" guarded
	dlq-retry letters | cdc-unwrap --dump | put --no-ledger guarded
	changes "u 3 {id: 1, v: 3}" | field-edit --key id,v | refused "key is id, and this change.s is id,v; .*--key" guarded
	dlq-retry letters | put --no-ledger --key id guarded
	changes "u 4 {id: 4, v: 4, _source_ts: 1}" | field-edit --rename _source_ts=theirs | put --no-ledger guarded
	mirrored guarded .v | test_lines 2 3 4
'

test_expect_success 'a part of the key that the source has renamed is not taken for null' '
	changes "u 1 {id: 1, part: 1}" | put --no-ledger --key id,part pairs
	changes "u 2 {id: 1, piece: (2, 3)}" | put --no-ledger --key id,part --dead renamed pairs 2>err
	test_grep "lacks its key column part; .*field-edit --rename" err
	dlq-retry renamed | field-edit --rename piece=part | put --no-ledger pairs
	mirrored pairs .part | test_lines 1 2 3
'

test_expect_success 'an unchanged column is kept in any spelling, and under a name like those of --meta' '
	apply spelt "u 1 {id: 1, Doc: 1, _kafka_value: 2}"
	changes "u 2 {id: 1, _unchanged: [\"doc\", \"_kafka_value\"]}" | jq -c "del(._pipe)" | put --no-ledger spelt
	mirrored spelt "[.Doc, ._kafka_value]" | test_lines "[1,2]"
'

test_expect_success 'and so does that for a key of another type' '
	changes "u 5 {id: \"4\", v: 5}" | refused "key column id has changed its type.*--cast it to int64" guarded
	dlq-retry letters | field-edit --cast id=int64 | put --no-ledger guarded
	mirrored guarded "select(.id == 4).v" | test_lines 5
'

# priced OP LSN ID TYPE VALUE: the same event for the tables a and b, but only a's type changes.
priced() {
	event public.a "$1" "$2" "{\"id\":$3,\"price:$4\":$5}"
	event public.b "$1" "$2" "{\"id\":$3,\"price:10.2\":1}"
}

test_expect_success 'past a widening that Iceberg lacks, deletes and the values that fit still apply' '
	for id in 1 2 3 4; do priced c $id $id 10.2 1.5; done | cdc-unwrap --typed | put "widened/{_pipe.table}"
	{
		priced u 5 1 16.4 123456789012.25
		priced u 6 2 16.4 2.125
		priced d 7 3 string "\"\""
		priced u 8 5 50.2 7.75
		priced u 9 4 50.2 "\"$(printf %039d 0 | tr 0 9)\""
	} | cdc-unwrap --typed | put --dead too-wide "widened/{_pipe.table}"
	mirrored widened/public_a "[.id, (.price | tonumber)]" | test_lines "[1,123456789012.25]" "[2,1.5]" "[4,1.5]" "[5,7.75]"
	dlq-retry too-wide | jq .id | test_lines 2 4
	changes "u 1 {id: range(3), v: 1}" | put --no-ledger --key id filled
	changes "d 2 {id: 0, v: \"text\", V2: [1]}" | put --no-ledger filled
	changes "d 2 {id: 1, unknown: 1}" | jq -c "del(._pipe)" | put --no-ledger filled
	mirrored filled .id | test_lines 2
'

test_expect_success 'the advice for the others edits that table alone' '
	dlq-retry --show too-wide | jq -r ._pipe.error.message | head -n 1 | tee message |
		sed -E "s/.*; put (.*) before the sink/\1/" >edit
	test_grep "2.125.* is no decimal.14,2., and column price is decimal.10,2. in the table and decimal.16,4" message
	priced u 10 6 10.2 0.25 | cdc-unwrap --typed | sh edit | put "widened/{_pipe.table}"
	dlq-retry too-wide | sed -n 1p | sh edit | put "widened/{_pipe.table}"
	mirrored widened/public_a "select(.price_decimal) | [.id, .price, (.price_decimal | tonumber)]" |
		test_lines "[2,null,2.125]" "[6,null,0.25]"
	columns_of widened/public_b | grep price | test_lines "price decimal(10, 2)"
'

test_expect_success 'it covers every widened column of the change, since any may be the one that does not fit' '
	changes "u 1 {id: 1, a: 1, b: [1], c: 1}" | put --no-ledger --key id twice
	changes "u 2 {id: 1, a: 2, b: [2.5], c: 2}" | field-edit --cast "a,c=decimal(30,0)" --cast "b.*=decimal(9,1)" | refused "field b" twice
	dlq-retry letters | sh -c "$(sed -E "s/.*; put (.*) before the sink/\1/" message)" | put --no-ledger twice
	mirrored twice "[.a_decimal, .b_decimal[], .c_decimal | tonumber]" | test_lines "[2,2.5,2]"
'

test_expect_success 'a later change with an unchanged value ends the number that a replay gives as text' '
	outgrown() { event public.a u "$1" "{\"id\":$2,\"price:50.4\":$3,\"doc\":\"__debezium_unavailable_value\"}"; }
	for id in 1 2; do event public.a c $id "{\"id\":$id,\"price:10.2\":1,\"doc\":\"large\"}"; done | cdc-unwrap --typed | put outgrown
	{ outgrown 3 1 0.125 && outgrown 4 2 0.125 && outgrown 5 1 null; } | cdc-unwrap --typed | put --dead as-text outgrown
	dlq-retry --show as-text | jq -r ._pipe.error.message | sed -nE "1s/.*; put (.*) before the sink/\1/p" >edit
	dlq-retry as-text | sh edit | put outgrown
	mirrored outgrown "[.doc, .price, .price_string]" | test_lines "[\"large\",null,\"0.125\"]" "[\"large\",null,null]"
	outgrown 6 2 null | cdc-unwrap --typed | jq -c "._unchanged += [\"price\"]" | put outgrown
	mirrored outgrown "select(.id == 2).price_string" | test_lines "\"0.125\""
	outgrown 7 2 null | cdc-unwrap --typed | put outgrown
	mirrored outgrown "[.doc, .price, .price_string]" | uniq | test_lines "[\"large\",null,null]"
'

test_expect_success 'dlq-retry knows which letters the tables have stored, and purges those' '
	for table in "widened/{_pipe.table}" widened/public_a; do
		dlq-retry --unreplayed --table "$table" too-wide | jq .id | test_lines 4
	done
	dlq-retry --unreplayed --table "elsewhere/{_pipe.table}" --table widened/public_b too-wide | jq .id | test_lines 2 4
	test_expect_code 1 dlq-retry --purge --table widened/misspelt too-wide
	test_expect_code 1 dlq-retry --purge too-wide 2>err
	test_grep "--table that of iceberg-put" err
	dlq-retry --purge --table "widened/{_pipe.table}" too-wide
	dlq-retry too-wide | jq .id | test_lines 4
'

test_expect_success 'a letter stays until each sink has it, whatever their accounts are called' '
	numbers 0 1 ".k = \"a\" | .n = [0, \"x\"][.n]" >shared
	for pair in "left right" "sinks/{k} sinks/all" "sinks/x{k} sinks/y{k}"; do
		read -r one other <<<"$pair"
		rm -rf both sinks
		for sink in "$one" "$other"; do field-edit --where "n >= 0" shared | put --dead both "$sink"; done
		dlq-retry both | field-edit --set n=1 | put "$one"
		dlq-retry both | field-edit --set n=1 | put --ledger again "$one"
		dlq-retry --purge --table "$one" --table "$other" both
		dlq-retry both | field-edit --set n=1 | put "$other"
		show "${other/"{k}"/a}" | jq .n | test_lines 0 1
		dlq-retry --unreplayed --table "$one" --table "$other" both | test_lines
	done
'

test_expect_success 'a table that is named beside its template is no second sink' '
	numbers 0 5 ".k = [\"a\", \"b\", null, \"a\", \"b\", \"b\"][.n] | if .n == 5 then .n = \"5\" else . end" | put --dead unnamed "named/{k}"
	dlq-retry unnamed | field-edit --where "k missing" --set "k=\"a\"" | put "named/{k}"
	dlq-retry --show unnamed | tac >reversed
	dlq-retry --unreplayed --table "named/{k}" <reversed | jq -r .n | test_lines 5 2
	dlq-retry --unreplayed --table named/a --table "named/{k}" <reversed | jq -r .n | test_lines 5
'

test_expect_success 'dlq-retry knows that in a catalog too, until a rollback undoes the replay' '
	use_catalog_standin
	numbers 0 0 | put logs.n
	numbers 1 1 ".n = \"1\"" | put --dead cataloged logs.n
	dlq-retry cataloged | field-edit --cast n=int64 | put logs.n
	dlq-retry --unreplayed "${catalog[@]}" --table logs.n cataloged | test_lines
	catalog=()
	numbers 0 0 | put undone
	dlq-retry cataloged | field-edit --cast n=int64 | put undone
	edit_metadata undone "head(0)"
	dlq-retry --unreplayed --table undone cataloged | jq -r .n | test_lines 1
'

test_expect_success 'changes without a shape need a key, and a table or --schema' '
	echo "[{\"name\":\"id\",\"type\":\"INT64\"},{\"name\":\"v\",\"type\":\"INT64\",\"mode\":\"REQUIRED\"}]" >schema.json
	changes "u 1 {id: (1, 2), v: 1}" "d 2 {id: 1}" | jq -c "del(._pipe)" >untyped
	test_expect_code 1 put --no-ledger --schema schema.json bare untyped 2>err
	test_grep "nothing tells this change.s key" err
	put --no-ledger --schema schema.json --key id bare untyped
	mirrored bare .id | test_lines 2
	echo "{\"id\":1,\"v\":1}" | put --no-ledger --schema schema.json strict
	head -n 1 untyped | refused "requires the column v" --key id strict
'

test_expect_success 'a writer finds its rows again after a compaction and another writer' '
	with="--max-deleted 100"
	apply race "u 1 {id: range(3), v: 1}"
	apply race "u 1 {id: range(3; 6), v: 1}" "d 2 {id: 0}"
	start_put --no-ledger race
	changes "u 5 {id: (1, 2, 3, 9), v: 5}" | feed
	apply race "u 6 {id: 1, v: 6, added: 1}" "d 6 {id: 2}" "u 4 {id: 9, v: 4}"
	compact race >/dev/null
	finish 0
	mirrored race "[.id, .v, .added]" | test_lines "[1,6,1]" "[3,5,null]" "[4,1,null]" "[5,1,null]" "[9,5,null]"
'

test_expect_success 'writers that race on the same keys leave one row for each' '
	for p in 1 2 3 4; do
		with="--max-records 5" apply crowd "u $p {id: range(40), v: $p}" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	mirrored crowd .v | uniq -c | xargs | test_lines "40 4"
'

test_expect_success 'a writer gives way to one that has made the table with another key' '
	start_put --no-ledger --key id,v rival
	changes "u 1 {id: 1, v: 1}" | feed
	apply rival "u 2 {id: 1, v: 2}"
	finish 75
	mirrored rival .v | test_lines 2
'

test_expect_success 'and to one that has renamed a column, whose values it would lose' '
	apply moved "u 1 {id: 1, v: 1}"
	start_put --no-ledger moved
	changes "u 2 {id: 1, v: 2}" | feed
	edit_metadata moved "m[\"schemas\"][-1][\"fields\"][1][\"name\"] = \"w\"; add()"
	finish 75
	mirrored moved .w | test_lines 1
'

test_expect_success 'a table that is no mirror has nothing to sweep' '
	iceberg-compact --sweep keyless 2>err | jq .swept | test_lines 0
	test_lines "iceberg-compact: keyless: no changes have been applied to it, so there is nothing to sweep" <err
'

test_expect_success 'a sweep ends the rows that the last snapshot lacked' '
	for style in "" --soft-delete; do
		at 1 "{id: (1, 2, 3)}" | put --no-ledger --key id $style swept$style
		iceberg-compact --sweep swept$style 2>err | jq .swept | test_lines 0
		test_grep "not swept" err
		{ at 5 "{id: 2}" "{snapshot: \"last\"}" && at 6 "{id: 4}" "{source_ts: 2000}"; } | put --no-ledger swept$style
		iceberg-compact --sweep -n swept$style | jq .swept | test_lines 2
		iceberg-compact --sweep swept$style | jq .swept | test_lines 2
		{ at 4 "{id: 1}" && at 5 "{id: 3}"; } | put --no-ledger swept$style
		mirrored swept$style "select(._deleted | not).id" | test_lines 2 3 4
	done
'

test_expect_success 'but no row that is later than the snapshot and ranks below it' '
	at 4 "{id: 5}" "{source_ts: 2000}" | refused "take another snapshot" swept
	{ at 7 "{id: 5}" "{source_ts: 4000}" && at 8 "{id: 2}" "{snapshot: \"last\", source_ts: 3000}"; } | put --no-ledger swept
	test_expect_code 1 iceberg-compact --sweep swept 2>err
	test_grep "open during the snapshot" err
	at 9 "{id: 5}" "{snapshot: \"last\", source_ts: 5000}" | put --no-ledger swept
	iceberg-compact --sweep swept swept--soft-delete 2>&1 >/dev/null | cut -d : -f 2,3 | cut -d ";" -f 1 |
		test_lines " swept--soft-delete: not swept by the latest snapshot"
	mirrored swept .id | test_lines 5
'

test_done
