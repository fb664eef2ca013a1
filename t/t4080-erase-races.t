#!/usr/bin/env bash
# gcs-compact --erase under kills and faults, and beside writers and compactors.
# shellcheck disable=SC2119
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/sink.sh"
. "$T/lib/stores.sh"
. "$T/lib/erase.sh"

use_gcs_standin
use_s3_standin

was_refused() {
	requests_to gcs | jq -se 'any(.fault | tostring == "503")' >/dev/null
}

for step in "/k=.*alt=media" "/upload/"; do
	test_expect_success "GCS stand-in: a compactor merges the objects while an erasure waits at $step" '
		dest=gs://overtaken/${#step}
		people 0 59 | gcs-put --max-records 30 $dest
		set_faults gcs "{\"do\":503,\"match\":\"$step\"}"
		test_spawn gcs-compact --erase email --values ann $dest
		wait_until was_refused
		kill -STOP $!
		set_faults gcs
		gcs-compact --older-than 0 $dest | jq .replaces | test_lines 2 2 2
		kill -CONT $!
		wait $!
		holds_all_but_ann $dest 59
	'
done

test_expect_success 'GCS stand-in: an object that may not be deleted stops writers too, until it may' '
	people 0 9 | gcs-put gs://held/log
	set_faults gcs "{\"do\":403,\"method\":\"DELETE\",\"match\":\"/k=\"}"
	test_expect_code 1 erase gs://held/log
	people 11 14 >more
	test_expect_code 1 gcs-put gs://held/log more
	set_faults gcs
	gcs-put gs://held/log more
	holds_all_but_ann gs://held/log 14
'

test_expect_success 'an old object that comes back is named by verify, and can be deleted' '
	people 0 9 | gcs-put back
	cp -r back/k=2 old
	erase back
	cp old/* back/k=2
	test_expect_code 1 gcs-ledger verify back >problems
	rm "$(jq -r "select(.problem | test(\"left over\")).url" problems)"
	holds_all_but_ann back 9
'

test_expect_success 'S3 stand-in: lost replies change nothing' '
	people 0 99 | gcs-put --max-records 50 s3://lossy/log
	set_faults s3 "{\"do\":\"lose-reply\",\"rate\":0.1}"
	erase s3://lossy/log
	set_faults s3
	holds_all_but_ann s3://lossy/log 99
'

test_expect_success 'rows that a dead writer has committed but not published are erased' '
	set_faults gcs "{\"do\":403,\"match\":\"(move|rewrite)To\"}"
	people 0 19 | test_expect_code 1 gcs-put gs://pending/log
	set_faults gcs
	erase gs://pending/log
	holds_all_but_ann gs://pending/log 19
'

test_expect_success 'an upload that was never committed is swept if it holds a value' '
	people 0 19 | gcs-put orphan
	echo "{\"email\":\"bob\"}" | gzip >orphan/_staging/$(date +%s)000-0123456789abcdef-0
	erase orphan
	ls orphan/_staging | wc -l | test_lines 1
	echo "{\"email\":\"ann@example.org\"}" | gzip >orphan/_staging/$(date +%s)000-0123456789abcdef-1
	erase orphan
	nothing_staged orphan
	holds_all_but_ann orphan 19
'

test_expect_success 'killed at ever later moments, it loses and doubles nothing' '
	people 0 299 | gcs-put --max-records 100 whole >/dev/null
	for ((ms = 5; ; ms += 1 + ms / 3)); do
		rm -rf killed
		cp -r whole killed
		status=0
		timeout -s KILL "$ms"e-3 gcs-compact --erase email --values ann killed >/dev/null || status=$?
		[ $status = 0 ] || { [ $status = 137 ] && erase killed >/dev/null; }
		holds_all_but_ann killed 299
		find killed -type f -exec zcat -f {} + | test_no_grep ann@ -
		[ $status != 0 ] || break
	done
'

# until_done COMMAND...: runs it again for as long as it asks for that.
until_done() {
	until "$@" >/dev/null; do [ $? = 75 ] || return; done
}

test_expect_success 'beside a writer, a compactor and another erasure, what was stored before it is gone when it ends' '
	for round in 1 2; do
		people 0 499 | gcs-put --max-records 50 busy$round >/dev/null
		people 500 999 | grep -v ann@ >later
		until_done gcs-put --max-records 40 busy$round later &
		pids=($!)
		for _ in 1 2 3; do until_done gcs-compact --older-than 0 --target-size 1K busy$round; done &
		pids+=($!)
		until_done erase busy$round &
		pids+=($!)
		until_done erase busy$round
		find busy$round/{k=*,_dead} -type f -exec zcat -f {} + >seen 2>/dev/null || :
		test_grep bob@ seen
		test_no_grep ann@ seen
		for pid in "${pids[@]}"; do wait $pid; done
		holds_all_but_ann busy$round 999
	done
'

test_done
