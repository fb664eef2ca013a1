#!/usr/bin/env bash
# Each call of a commit fails in turn: to a stand-in for S3, and to Iceberg's own REST servlet.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/iceberg.sh
. "$T/lib/iceberg.sh"
use_service iceberg

# spoil_each_call STANDIN PREFIX FAULT...: of the run that makes a table, and of one that alters it.
spoil_each_call() {
	local fault nth=0 struck=yes
	numbers 0 1 >first
	numbers 2 3 ".x = 1" >second
	while [ "$struck" ]; do
		nth=$((nth + 1)) struck=
		for fault in "${@:3}"; do
			set_faults "$1" "{\"nth\":$nth,\"do\":\"$fault\"}"
			for batch in first second; do MILLRACE_RETRY=0 put "$2$nth$fault" $batch 2>/dev/null || break; done
			! was_requested "$1" "\"fault\":\"$fault" || struck=yes
			set_faults "$1"
			put "$2$nth$fault" first second 2>/dev/null
			holds "$2$nth$fault" 0 3
		done
	done
	echo "$nth" >calls
}

test_expect_success 'every call to a bucket may fail, before it acts or after' '
	use_s3_standin
	spoil_each_call s3 s3://bucket/t 503 late-503
	test "$(<calls)" -gt 30
'

test_expect_success 'and every call to the catalog' '
	use_catalog_standin --upstream "$ICEBERG_CATALOG"
	spoil_each_call catalog "n$SRANDOM.t" reset lose-reply late-503
	test "$(<calls)" -gt 8
'

test_expect_success 'a batch of changes shows whole or not at all, whichever call to the bucket fails' '
	use_s3_standin
	with="--max-deleted 50" nth=0
	while true; do
		nth=$((nth + 1)) t=s3://bucket/m$nth
		set_faults s3
		apply $t "u 1 {id: range(9), v: 1}" "d 2 {id: 0}"
		apply $t "d 3 {id: 1}"
		batch=("u 1 {id: 0, v: 1}" "u 4 {id: 2, _unchanged: [\"v\"]}" "d 4 {id: 3}")
		set_faults s3 "{\"nth\":$nth,\"do\":\"late-503\"}"
		MILLRACE_RETRY=0 apply $t "${batch[@]}" 2>/dev/null || true
		was_requested s3 late-503 || break
		set_faults s3
		mirrored $t "[.id, .v, ._seq[-1:]] | select(.[0] < 4)" | xargs | test_grep "^(\[2,1,1\] \[3,1,1\]|\[2,1,4\])$" -
		apply $t "${batch[@]}"
		mirrored $t ".id * 10 + .v" | test_lines 21 41 51 61 71 81
	done
	test $nth -gt 15
'

test_done
