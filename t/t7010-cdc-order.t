#!/usr/bin/env bash
# _seq orders the changes of a key, whatever Debezium goes through and wherever a batch ends.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/changes.sh"
. "$T/lib/kafka.sh"

mkdir histories expected
# history NAME RESULT: keeps the events on its input. RESULT is what `newest` is to say of them.
history() {
	topic 0 "$1" >"histories/$1"
	echo "$2" >"expected/$1"
}

{ pg r 1 null 500 snapshot && pg u 1 null 400 open; } | history open-during-the-snapshot open
{ pg d 1 100 150 && pg c 1 200 120 later; } | history commit-before-position later
{ pg u 1 9 99 first && pg u 1 9 100 second; } | history numbers-not-text second
{
	pg r 1 null 100 a 1 && pg r 2 null 100 a 1 && pg u 1 200 210 b 2 && pg u 2 200 220 b 2
	pg r 1 null 500 down 3 && pg r 2 null 500 b 3 && pg u 2 null 150 open 4 && pg c 3 600 140 next 5
} | history second-snapshot "down open next"
{ pg d 1 300 310 "" 1 && pg c 1 null 250 open 2 && pg c 2 400 240 next 3; } | history snapshot-without-rows-here "open next"
{ pg u 1 200 210 a 1 && pg u 1 null 900 b 2; } | history new-slot-without-snapshot b
{
	pg r 1 null 500 a 1 && pg u 1 null 400 b 2 && pg u 1 600 610 c 3
	pg u 1 null 400 b 2 && pg u 1 600 610 c 3
} | history resent-from-the-snapshot-on c
{
	pg r 1 null 500 a 1 && pg r 2 null 500 a 1 && pg u 1 null 400 b 2 '"txId":7'
	pg u 2 400 410 b 2 '"txId":7' && pg u 1 null 520 c 2 '"txId":7' && pg u 1 410 530 d 2 '"txId":7'
} | history restart-within-the-first-transaction "d b"
{
	pg u 1 100 150 a 1 && pg r 1 200 210 c 9 && pg r 2 200 210 only 9 && pg u 1 200 205 b 2 && pg u 1 300 310 c 3
	pg r 1 200 210 c 19 && pg u 1 200 205 b 2 && pg u 1 300 310 c 3
} | history blocking-snapshot-taken-twice "c only"
{
	pg u 1 100 150 stale && event r 1 mended '"snapshot":"incremental","lsn":null,"sequence":"[\"200\",\"210\"]"'
	pg u 2 200 220 stale && event r 2 mended '"snapshot":"incremental","connector":"postgresql"'
	event r 3 read '"snapshot":"incremental","connector":"postgresql"' && pg u 3 300 190 later
} | history incremental-snapshot "mended mended later"
flat() { echo "{\"id\":$2} {\"id\":$2,\"v\":\"$4\",\"__deleted\":\"false\",\"__op\":\"$1\",\"__lsn\":$3}"; }
{
	flat r 1 100 a && flat u 1 200 b && flat r 1 500 down && flat r 2 500 a && flat r 3 500 a
	flat u 2 300 b && flat u 2 400 open && flat u 3 400 b && flat u 3 500 after
} | history second-snapshot-by-lsn-alone "down open after"
{ pg c 1 1 2 a && pg c 2 3 4 b && tombstone 1 && pg c 3 5 6 c && pg d 3 7 8 && tombstone 3 && pg c 3 7 8 moved; } |
	history tombstones "delete b moved"
{ my u 1 999999 900 0 old && my u 1 1000000 4 0 new && my r 2 1000000 9 0 old && my u 2 1000000 9 0 new; } |
	history binlog "new new"
{ my u 1 1 871 0 a && my u 3 1 871 1 a && my u 3 1 871 0 final && my d 1 1 871 0 && tombstone 1; } |
	history compressed "delete final"
{
	my u 1 1 100 0 a 1000 && my r 1 1 200 0 c 9000 '"server_id":1' && my u 1 1 300 0 c 3000
	my u 1 1 100 0 a 1000 && my r 1 1 200 0 c 19000 '"server_id":1' && my u 1 1 300 0 c 3000
	my r 1 3 4 0 down 30000 '"server_id":0'
} | history binlog-resent-then-purged down
chunk='"server_id":0,"snapshot":"incremental"'
{ my r 1 1 200 0 a 9000 "$chunk" && my u 1 1 300 0 b 10000 && my r 1 1 200 0 b 19000 "$chunk"; } |
	history binlog-chunk-read-again b

# Joining a group takes seconds. The second member starts just after the rows of the second snapshot.
start_kmock -t "$(cd histories && echo * | tr ' ' ,)"
for file in histories/*; do kproduce -t "${file#*/}" "$file"; done
kconsume -G each -t '^.*' -e --max-records 1 --into 'cdc-unwrap --strict' >each.out 2>each.err &
each=$!
for count in 6 2; do
	kconsume -G turns -t second-snapshot -c $count --into 'cdc-unwrap --strict' || echo failed
done >turns.out 2>turns.err &
turns=$!

for file in histories/*; do
	test_expect_success "in one run: ${file#*/}" '
		for typed in "" --typed; do cdc-unwrap --strict $typed $file | newest | test_cmp expected/${file#*/} -; done
	'
done

test_expect_success 'the layouts are those of the manual' '
	seqs() { cdc-unwrap --strict "$@" | jq -r ._seq | sed -E "s/(^|\/)(8?)0*([0-9A-F])/\1\2.\3/g"; }
	{ pg r 1 null 32 && pg u 1 null 16 && pg u 1 null 48 && pg d 1 64 80 && pg r 1 96 112; } | topic >events
	seqs --typed events | test_lines 8.20/.0/.20 8.20/.10/.2 8.30/.30/.2 8.40/.50/.0 8.60/.0/.70
	seqs events | test_lines 8.0/.0/.20 8.0/.10/.2 8.0/.30/.2 8.40/.50/.0 8.60/.0/.70
	{ my r 1 3 154 0 && my u 1 3 154 1 && my t 1 3 256 0; } | topic >events
	seqs --typed events | test_lines 8.3/.9A/.0 8.3/.9A/8.1 8.3/.100/.6
	jq -c "del(._pipe)" events | seqs --typed --key id | test_lines 8.3/.9A/.0 8.3/.9A/.A 8.3/.100/.6
'

test_expect_success 'a snapshot has one _seq, also where it is the first that a partition sees' '
	{
		{ pg u 1 100 110 && pg r 1 null 500; } | topic
		pg r 2 null 500 | topic | jq -c "._pipe.partition = 1"
	} >events
	cdc-unwrap --typed events | jq -r "select(._pipe.snapshot)._seq" | uniq -c | awk "{ print \$1 }" | test_lines 2
	# Without a shape the two differ, and so must not pass for a snapshot to sweep by.
	cdc-unwrap events | jq ._pipe.snapshot | uniq | test_lines null
'

test_expect_success 'a first transaction without its snapshot is doubted, unless it only inserts' '
	pg u 1 null 400 | topic 7 >late
	cdc-unwrap --strict late 2>err | jq -r ._op | test_lines upsert
	test_grep "t\[0\]@7: .*first transaction after a snapshot.*kconsume --into" err
	test_expect_code 1 cdc-unwrap --strict --typed late
	{ pg c 1 null 400 && pg u 1 600 610 && pg u 1 null 400; } | topic 7 | cdc-unwrap --strict --typed
'

test_expect_success 'a replayed dead letter neither uses nor changes what is known of its partition' '
	{
		pg r 1 null 500 snapshot | topic 5
		pg r 2 null 100 old | topic 0 | jq -c "._pipe.retry = true"
		pg u 1 null 400 open | topic 6
	} | cdc-unwrap --strict | newest | test_lines "open old"
'

test_expect_success 'a compressed transaction without offsets stops the run, and a repeated event does not' '
	jq -c "del(._pipe)" histories/compressed >bare
	test_expect_code 1 cdc-unwrap --key id bare 2>err
	test_grep "compressed transaction.*keep _pipe" err
	sed -n 1,3p bare | test_expect_code 1 cdc-unwrap
	{ my u 3 1 871 2 old && my d 3 1 871 0; } | cut -d " " -f 2 | test_expect_code 1 cdc-unwrap --key id
	# A row that goes back to an earlier value is no copy of that change.
	{ my u 3 1 871 0 a && my u 3 1 871 1 b && my u 3 1 871 0 a; } | cut -d " " -f 2 |
		jq -c ".before = {id: 3, v: [\"x\", \"a\", \"b\"][input_line_number - 1]}" |
		test_expect_code 1 cdc-unwrap --key id
	# Sent again, with the new time of the connector; and as two partitions are read.
	for order in "0, 1, 1, 0, 1" "1, 0"; do
		for key in "" --key=id; do
			jq -sc "[.[$order]] | to_entries[] | .value + {ts_ms: .key}" bare | cdc-unwrap --strict $key |
				newest | test_lines "a a"
		done
	done
'

test_expect_success 'nor does a flattened row that is sent again with a new time' '
	jq -nc "{id: 1, v: (\"a\", \"b\"), __deleted: false, __op: \"u\", __source_file: \"b.1\", __source_pos: 4, __source_row: 0}" >flattened
	sed -n "1{p;p}" flattened | jq -c ".__ts_ms = input_line_number | ._pipe.ts = .__ts_ms" | cdc-unwrap --strict --key id | newest |
		test_lines a
	test_expect_code 1 cdc-unwrap --key id flattened
'

# As `topic`, but the messages have only their keys.
without_offsets() {
	topic | jq -c '._pipe |= {key}'
}

test_expect_success "without offsets or --key, the message's key tells whose changes would rank wrongly" '
	{ my d 1 1 871 0 && my d 2 1 871 1 && my c 2 1 871 0 again; } | without_offsets | test_expect_code 1 cdc-unwrap
	{ my u 2 1 871 1 old && my u 2 1 871 0 new; } | without_offsets | test_expect_code 1 cdc-unwrap
	# Two rows get new keys, which are in another partition; then all is sent again.
	{ my d 1 1 871 0 && my d 2 1 871 1 && my c 3 1 871 0 a && my c 4 1 871 1 b; } | without_offsets >moved
	cdc-unwrap --strict moved moved | newest | test_lines "delete delete a b"
'

test_expect_success 'nor may a row come again after its delete, or leave a key that ranks higher' '
	{ my c 2 1 871 0 a && my d 2 1 871 1 a && my c 2 1 871 0 a; } | without_offsets | test_expect_code 1 cdc-unwrap --key id
	{ my u 1 1 871 1 a && my u 2 1 871 0 a; } | without_offsets | jq -c ".before = {id: 1}" |
		test_expect_code 1 cdc-unwrap --key id
	# One plain statement gives each row the key of the row before, or changes a row twice; then all is sent again.
	{ my u 1 1 871 0 a && my u 2 1 871 1 b; } | without_offsets | jq -c ".before = {id: (.after.id + 1)}" >shifted
	cdc-unwrap --strict --key id shifted shifted | newest | test_lines "a b delete"
	{ my u 1 1 871 0 a && my u 1 1 871 1 b; } | without_offsets >twice
	cdc-unwrap --strict twice twice | newest | test_lines b
'

test_expect_success 'a copy has the same values under the same names, and an update may come again after a delete' '
	{ my u 1 1 871 0 a && my u 1 1 871 0 a | sed "s/\"v\"/\"other\"/"; } | without_offsets |
		test_expect_code 1 cdc-unwrap --key id
	jq -c ".__ts_seen = .v | del(.v)" flattened | test_expect_code 1 cdc-unwrap --key id
	{ my u 1 1 871 0 a && my d 1 1 871 1; } | without_offsets | jq -c ".before = {id: 1}" >ended
	cdc-unwrap --strict --key id ended ended | newest | test_lines delete
'

test_expect_success 'a repeated change that starts from the latest row is no copy' '
	from() { without_offsets | jq -c ".before = {id: 1, v: \"$1\"}"; }
	{ my u 1 1 871 0 b | from a && my u 1 1 871 1 a | from b && my u 1 1 871 0 b | from a; } |
		test_expect_code 1 cdc-unwrap
	{ my d 1 1 871 0 a && my c 1 1 871 1 a && my d 1 1 871 0 a; } | without_offsets | test_expect_code 1 cdc-unwrap
	{ my u 2 1 871 0 a | from a && { my d 2 1 871 1 a && my c 1 1 871 1 a; } | without_offsets && my u 2 1 871 0 a | from a; } |
		test_expect_code 1 cdc-unwrap --key id
	{ my u 1 1 871 0 b | from a && my u 1 1 871 1 c | from b; } >onwards
	cdc-unwrap --strict onwards onwards | newest | test_lines c
'

test_expect_success 'without the old row, a repeat stops the run at the next position or the end; offsets then mend it' '
	{ my u 1 1 871 0 a && my u 1 1 871 1 b && my u 1 1 871 0 a; } >again
	without_offsets <again | test_expect_code 1 cdc-unwrap >stored 2>err
	test_grep "position 871 of the binlog.*keep _pipe" err
	{ topic <again | cdc-unwrap --strict && cat stored; } | newest | test_lines a
	{ cat again && my u 2 1 900 0 later; } | without_offsets | test_expect_code 1 cdc-unwrap >out
	test_no_grep later out
	# The connector was stopped twice, and went back further the second time.
	{ cat again && my u 2 1 500 0 c && sed 2q again; } | without_offsets | cdc-unwrap --strict | newest | test_lines "b c"
'

test_expect_success 'without a key, the rows of a plain statement may come again in any order' '
	rows() { jq -nc "($1) as \$row | {source: {file: \"b.1\", pos: 871, \$row}, after: {id: \$row, v: \"a\"}} | $2"; }
	flattened="(.after + {__op: \"c\", __deleted: false, __source_file: \"b.1\", __source_pos: 871, __source_row: .source.row})"
	# From two partitions; cut off; and read from the middle of the statement on.
	for order in 0,2,0,2,1,1 0,1,2,0 1,2,0,1,2; do
		for form in ".op = \"c\"" ".op = \"u\" | .before = .after + {v: \"old\"}" "$flattened"; do
			rows $order "$form" | cdc-unwrap --strict >out
			newest <out | test_lines "a a a"
		done
	done
	# One row goes from b to a, to b, and to a again.
	rows 0,1,0 ".op = \"u\" | .before = {id: 1, v: [\"b\", \"a\"][\$row]} | .after = {id: 1, v: [\"a\", \"b\"][\$row]}" |
		test_expect_code 1 cdc-unwrap
'

test_expect_success 'updates of two partitions that are sent again without their old rows need --key' '
	{ my u 2 1 871 1 b && my u 1 1 871 0 a; } | cut -d " " -f 2 >turns
	test_expect_code 1 cdc-unwrap turns turns 2>err
	test_grep "give --key" err
	cdc-unwrap --strict --key id turns turns | newest | test_lines "a b"
'

test_expect_success 'a position is still known after 50,000 changes of other partitions' '
	update() { my u "$@" | cut -d " " -f 2; }
	others() { seq "$1" "$2" | sed "s/.*/$(update "&" 1 "&" 0)/"; }
	{ others 1000 50990 && update 1 1 871 1 old && others 60000 109990 && update 1 1 871 0 new; } |
		test_expect_code 1 cdc-unwrap --key id >/dev/null
'

test_expect_success 'a short history gives the right rows or a stop, and with offsets the right rows' '
	"$PYTHON" "$T/oracles/row_numbers.py" 3 200
'

# moves OLD NEW: events from before and after the source became another server, in two partitions.
moves() {
	{
		{ eval "$1" && eval "$2"; } | topic | jq -c "._pipe.ts = [60000, 120000][._pipe.offset]"
		{ eval "$1" && eval "$2"; } | sed s/'"id":1/"id":2'/g | topic |
			jq -c "._pipe.partition = 1 | ._pipe.ts = [70000, 110000][._pipe.offset]"
	} >events
	test_expect_code 1 cdc-unwrap events 2>err
	test_grep "t\[0\]@1: .*another server.* --epoch 1 --epoch-since TIME.* 1970-01-01T00:02:00Z at the latest" err
	cdc-unwrap --strict --epoch 1 --epoch-since 1970-01-01T00:01:30Z events | newest | test_lines "new new"
}

test_expect_success 'positions that begin anew stop the run, and the advice mends it' '
	moves "my u 1 9 500 0 old 1000" "my u 1 1 700 0 new 1001"
	moves "my u 1 9 500 0 old 1000" "my r 1 1 4 0 new 2000 \\\"server_id\\\":0"
	moves "pg u 1 900 910 old 1000" "pg u 1 100 110 new 1001"
	moves "pg u 1 900 910 old 1000" "pg r 1 null 100 new 1001"
	test_expect_code 2 cdc-unwrap --epoch-since 1970-01-01T00:01:30Z events
'

test_expect_success 'two connectors may write to one partition' '
	{ pg u 1 900 910 a 1 \"name\":\"east\" && pg u 2 100 110 b 2 \"name\":\"west\"; } | topic | cdc-unwrap --strict |
		newest | test_lines "a b"
'

test_expect_success 'a higher --epoch beats any position' '
	{ pg u 1 900 901 old | topic | cdc-unwrap && pg r 1 null 1 new | topic | cdc-unwrap --epoch 1; } | newest | test_lines new
'

wait $each $turns

test_expect_success 'with every message a batch of its own, each change ranks as in one run' '
	test_no_grep cdc-unwrap each.err
	ranks() { jq -c "[._pipe.topic, ._pipe.offset, ._op, ._seq]" | sort; }
	cdc-unwrap --typed histories/* | ranks >expect
	ranks <each.out | test_cmp expect -
'

test_expect_success "the next member of a group knows the snapshot from the group's commit" '
	newest <turns.out | test_cmp expected/second-snapshot -
'

test_with_outside_data 'a second snapshot and a compressed transaction, as real Debezium sent them' '
	cdc-unwrap --strict "$OUTSIDE_DATA/debezium/second-snapshot.ndjson" | newest |
		test_lines "changed-while-down first-after-restart END2"
	cdc-unwrap "$OUTSIDE_DATA/debezium/mysql-compressed.ndjson" | jq -c "select(.id == 1 or .id == 3)" | newest |
		test_lines "delete final"
'

test_done
