#!/usr/bin/env bash
# A mirror reads few files and keeps few, and iceberg-compact erases rows.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/iceberg.sh
. "$T/lib/iceberg.sh"
use_s3_standin

# reads_of COMMAND...: how many of the table's Parquet files it has read.
reads_of() {
	set_faults s3
	"$@"
	requests_to s3 | jq -s 'map(select(.method == "GET").url | select(endswith(".parquet"))) | unique | length'
}

operations() {
	show --snapshots "$1" | jq -r .summary.operation | xargs
}

# has_text DIRECTORY TEXT: in any row of any file, or in a manifest's bounds.
has_text() {
	grep -rq "$2" "$1" || gcs-cat "$1"/metadata/*.avro | grep "$(printf %s "$2" | base64)" >/dev/null
}

test_expect_success 'a file has one file of deletes, until over a tenth of it is deleted' '
	apply share "u 1 {id: range(100)}"
	apply share "d 2 {id: range(4)}"
	apply share "u 3 {id: range(2; 10)}"
	files_of share | test_lines "data 100" "data 8" "position 10"
	apply share "d 4 {id: 10}"
	files_of share | test_lines "data 8" "data 89"
	apply share "d 5 {id: range(10)}"
	files_of share | test_lines "data 89"
	operations share | test_lines "append delete overwrite overwrite delete"
'

test_expect_success 'files that are due at once take turns, unless they have twice the share' '
	with="--table-property write.target-file-size-bytes=100"
	for n in 0 1 2 3; do apply turns "u 1 {id: range(${n}00; ${n}00 + 100)}"; done
	apply turns "d 2 {id: (range(12), range(100; 112), range(200; 212), range(300; 321))}"
	files_of turns | xargs | test_lines "data 100 data 100 data 79 data 88 position 12 position 12"
	apply turns "d 3 {id: 999}"
	files_of turns | xargs | test_lines "data 100 data 79 data 88 data 88 position 12"
'

test_expect_success 'a small file of a large table may have three times the share, and is written again alone' '
	apply busy "u 1 {id: range(1000)}"
	apply busy "u 1 {id: range(1000; 1100)}"
	apply busy "d 2 {id: range(1000; 1030)}"
	files_of busy | xargs | test_lines "data 100 data 1000 position 30"
	apply busy "d 2 {id: range(101)}"
	files_of busy | xargs | test_lines "data 70 data 899"
'

test_expect_success 'a file at rest loses its deletes, at two rows for each change, and takes in no busy file' '
	# The second commit deletes; at the 13th it has rested. For 4 changes its turn is every 13th.
	apply rest "u 1 {id: range(100)}"
	apply rest "d 2 {id: 0}"
	for n in $(seq 3 13); do apply rest "d $n {id: range(-4; 0)}"; done
	files_of rest | xargs | test_lines "data 100 position 1"
	apply rest "d 14 {id: range(-4; 0)}"
	files_of rest | test_lines "data 99"
	for n in $(seq 10); do apply rest "d 15 {id: -1}"; done
	for n in 1 2 3 4; do apply rest "u 16 {id: range(${n}00; ${n}99)}"; done
	files_of rest | xargs | test_lines "data 99 data 99 data 99 data 99 data 99"
'

test_expect_success 'small files are merged as they come, and the index keeps to the live ones' '
	with="--index index"
	for n in $(seq 40); do apply many "u $n {id: (range(50) | . * 40 + $n)}"; done
	show many | jq .id | sort -n | diff <(seq 2000) -
	test "$(files_of many | wc -l)" -le 8
	test "$(ls index/* | wc -l)" -le 8
'

test_expect_success 'a table that is made for copy-on-write stays so' '
	with=--copy-on-write apply copied "u 1 {id: range(100)}"
	apply copied "d 2 {id: 0}"
	files_of copied | test_lines "data 99"
	apply share "d 6 {id: 11}"
	with=--copy-on-write apply share "u 7 {id: 100}"
	files_of share | test_lines "data 1" "data 88"
'

test_expect_success 'only files whose bounds and partition can hold a key are read' '
	t=s3://bucket/rising
	for n in 0 1 2; do apply $t "u 1 {id: range(${n}00; ${n}99)}"; done
	reads_of apply $t "d 2 {id: (5, 205, 999)}" | test_lines 2
	t=s3://bucket/hashed with="--partition-by bucket(8,id)"
	apply $t "u 1 {id: range(400)}"
	reads_of apply $t "d 2 {id: 200}" | test_lines 1
'

test_expect_success 'with an index, random keys read no file twice; losing it costs only time' '
	t=s3://bucket/random
	export MILLRACE_RUN=$PWD/run
	for n in 0 1; do apply $t "u 1 {id: (range(100) | . * 2 + $n), v: 1}"; done
	reads_of apply $t "u 0 {id: 50}" | test_lines 1
	reads_of apply $t "u 0 {id: (60, 61)}" | test_lines 0
	truncate -s -4 run/keys-*/*
	reads_of apply $t "u 2 {id: (70, 71), v: 2}" | test_lines 2
	rm -r run
	apply $t "u 3 {id: (71, 72), v: 3}"
	mirrored $t .v | uniq -c | xargs | test_lines "197 1 1 2 2 3"
'

test_expect_success 'an index that is damaged anywhere is made again' '
	with="--index rotten"
	apply sound "u 2 {id: range(3), v: 2}"
	apply sound "u 1 {id: 0}"
	file=$(echo rotten/*/*)
	cp "$file" whole
	for at in $(seq 8 8 "$(stat -c %s whole)"); do
		head -c 8 /dev/zero | dd of="$file" bs=1 seek=$((at - 8)) conv=notrunc status=none
		apply sound "u 1 {id: range(3), v: 1}"
		cp whole "$file"
	done
	mirrored sound .v | test_lines 2 2 2
'

test_expect_success 'the index of one key does not serve another' '
	changes "u 2 {id: (1, 2), v: 7} | .v += .id" | put --no-ledger --key v rekeyed
	changes "u 1 {id: 1, v: 8}" | put --no-ledger --index by-key rekeyed
	edit_metadata rekeyed "del m[\"properties\"][\"millrace.mirror\"]"
	with="--index by-key" apply rekeyed "u 3 {id: 1, v: 0}"
	mirrored rekeyed .v | test_lines 0 9
'

test_expect_success 'without a place for it, none is left in TMPDIR' '
	mkdir tmp
	TMPDIR=$PWD/tmp apply share "u 8 {id: 50}"
	ls -A tmp | test_lines
'

test_expect_success 'erasing takes live and deleted rows out of the files, and says how to end their past' '
	with="--table-property write.parquet.compression-codec=uncompressed --partition-by k --max-deleted 100"
	apply people "u 1 {id: 1, k: 1, email: \"a@erased.org\"}" "u 1 {id: 2, k: 2, email: \"b@erased.org\"}" \
		"u 1 {id: (3, 4), k: (1, 2), email: \"c@kept.org\"}" "u 1 {id: 5, k: 1}"
	apply people "d 2 {id: 2}"
	printf "%s\n" a@erased.org b@erased.org nobody@erased.org >values
	iceberg-compact -n --erase email --values values people | jq .erased | test_lines 1
	iceberg-compact --erase email --values values people 2>err | jq .erased | test_lines 1
	test_grep "2 older snapshots may still hold the rows; the last expires within 99 more commits.*--keep-snapshots 1 --older-than 0" err
	test_grep "1 of 3 values matched nothing: values:3" err
	test_no_grep erased.org err
	mirrored people .id | test_lines 3 4 5
	has_text people a@erased.org
	iceberg-compact --keep-snapshots 1 --older-than 0 people
	test_expect_code 1 has_text people a@erased.org
	test_expect_code 1 has_text people b@erased.org
	has_text people c@kept.org
'

test_expect_success 'one run can end their past too, and no replay brings them back' '
	echo a@erased.org >values
	for style in "" --soft-delete; do
		with="--table-property write.parquet.compression-codec=uncompressed $style"
		history=("u 1 {id: (1, 2, 3), email: \"a@erased.org\"}" "d 2 {id: 2}" "u 3 {id: 3, email: \"new\"}")
		for change in "${history[@]}"; do apply once$style "$change"; done
		iceberg-compact --erase email --values values --keep-snapshots 1 --older-than 0 once$style 2>err
		test_grep "no snapshot holds the rows any more" err
		test_expect_code 1 has_text once$style a@erased.org
		apply once$style "${history[@]}"
		mirrored once$style .email | test_lines \"new\"
		apply once$style "u 2 {id: 1}"
		mirrored once$style .id | test_lines 1 3
	done
'

test_expect_success 'it gives no all-clear beside a later tag or for a misspelt field, and needs no old tombstones' '
	apply tagged "u 1 {id: (1, 2), email: \"a@erased.org\"}" "d 2 {id: 2}"
	apply tagged "u 3 {id: 3}"
	edit_metadata tagged "m[\"refs\"][\"v1\"] = {\"type\": \"tag\", \"snapshot-id\": s[1][\"snapshot-id\"]}; head(0)"
	rm tagged/_deletes/*
	iceberg-compact --erase email --values values --keep-snapshots 1 tagged 2>err | jq .erased | test_lines 1
	test_grep "the tag v1 may hold them" err
	test_expect_code 1 iceberg-compact --erase mail --values values --keep-snapshots 1 once 2>>err
	test_no_grep "no snapshot holds" err
'

test_expect_success 'the last snapshot that holds them expires when it says' '
	numbers 0 3 | put counted
	echo 1 >values
	iceberg-compact --keep-snapshots 4 --erase n --values values counted 2>err
	test_grep "within 3 more commits" err
	numbers 4 5 | put --keep-snapshots 4 --max-records 1 counted
	show --snapshots counted | jq -s ".[0].sequence" | test_lines 1
	numbers 6 6 | put --keep-snapshots 4 counted
	show --snapshots counted | jq -s ".[0].sequence" | test_lines 2
'

test_expect_success 'it names a tag and an age that keep them' '
	edit_metadata counted "m[\"refs\"][\"v1\"] = {\"type\": \"tag\", \"snapshot-id\": s[0][\"snapshot-id\"]}
m[\"properties\"][\"history.expire.max-snapshot-age-ms\"] = \"86400000\""
	iceberg-compact --erase n --values values counted 2>err
	test_grep "the tag v1 may hold them" err
	test_grep "but not before $(date -u -d tomorrow +%Y-)" err
	test_no_grep "at once" err
'

test_expect_success 'it says that they stay in files elsewhere' '
	test_no_grep outside err
	numbers 0 3 | put --table-property "write.data.path=$PWD/elsewhere" spread
	iceberg-compact --erase n --values values spread 2>err
	test_grep "no file outside .*spread/data/ is deleted, such as .*elsewhere/" err
'

test_expect_success 'it fails at a misspelt field, and at a row that may hold a value' '
	echo C@KEPT.org >values
	test_expect_code 1 iceberg-compact --erase mail --values values people 2>err
	test_grep "no row has the field mail" err
	test_expect_code 1 iceberg-compact --erase email --values values people 2>err
	test_grep "2 rows may hold a value" err
	iceberg-compact --erase email --values values --unsure keep people | jq .erased | test_lines 0
	iceberg-compact --erase email --values values --unsure erase people | jq .erased | test_lines 2
'

test_done
