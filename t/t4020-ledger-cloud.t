#!/usr/bin/env bash
# The ledger over HTTP, against the stand-ins for GCS and S3.
# shellcheck disable=SC2119
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/sink.sh"
. "$T/lib/stores.sh"

use_gcs_standin
use_s3_standin

# bucket_holds_once URL FIRST LAST
bucket_holds_once() {
	diff <(seq "$2" "$3") <(gcs-cat "$1" | jq .n | sort -n)
}

# fail_each_request STANDIN SCHEME FAULT: spoils request N of a commit, for every N, with no retries.
fail_each_request() {
	local n dest
	for ((n = 1; ; n++)); do
		dest=$2://bucket/$3-$n
		set_faults "$1" "{\"do\":\"$3\",\"nth\":$n}"
		MILLRACE_RETRY=0 gcs-put "$dest" in || gcs-put "$dest" in
		[[ $(curl -fsS "$(<"$1.url")/_requests") == *"\"$3\""* ]] || break
		gcs-cat "$dest" | cmp expect -
	done
	test "$n" -gt 10
}

records 0 0 >in
echo '{"n":0}' >expect

for store in "gcs gs" "s3 s3"; do
	test_expect_success "${store% *}: any request may fail before it lands" "
		fail_each_request $store 503
	"
	test_expect_success "${store% *}: any request may land and lose its reply" "
		fail_each_request $store lose-reply
	"
done

test_expect_success 'a batch of P paths costs 2P+9 requests' '
	records 0 2 | gcs-put gs://bucket/cost
	set_faults gcs
	records 3 29 | gcs-put gs://bucket/cost
	requests_to gcs | wc -l | test_lines 15
'

# The first such request of a run is the check of preconditions; the others replace the ledger.
# shellcheck disable=SC2034
swaps='"method":"POST","match":"ifGenerationMatch=[1-9]"'

test_expect_success 'when the ledger may not be written so often, the commit waits and uploads nothing again' '
	set_faults gcs "{\"do\":429,$swaps,\"nth\":2,\"times\":2}"
	records 30 32 | gcs-put gs://bucket/cost
	requests_to gcs | jq -r .fault | grep . | test_lines 429 429
	requests_to gcs | wc -l | test_lines 17
	bucket_holds_once gs://bucket/cost 0 32
'

test_expect_success 'of three batches answered 200, 403 and 200, only the first is committed' '
	set_faults gcs "{\"do\":403,$swaps,\"nth\":2}"
	records 0 8 | test_expect_code 1 gcs-put --max-records 3 gs://bucket/forbidden 2>err
	test_grep 403 err
	stored_ranges gs://bucket/forbidden | test_lines "[[0,2]]"
	bucket_holds_once gs://bucket/forbidden 0 2
'

test_expect_success 'a writer that dies after its uploads and restarts with another batch size stores each row once' '
	set_faults gcs "{\"do\":403,\"match\":\"(move|rewrite)To\",\"nth\":2,\"times\":9}"
	records 0 9 | test_expect_code 1 gcs-put --max-records 6 gs://bucket/restart
	set_faults gcs
	records 0 9 | gcs-put --max-records 4 gs://bucket/restart
	bucket_holds_once gs://bucket/restart 0 9
'

# moves_and_copies: the requests of either kind, and the deletes of staged objects.
moves_and_copies() {
	requests_to gcs | jq -r 'select(.url | contains("probe") | not) |
		if .method == "DELETE" then "delete" else .url | scan("moveTo|rewriteTo") end' | sort | uniq -c | xargs
}

test_expect_success 'gcs: a batch is published by moves, with its content type, and a compaction by copies' '
	set_faults gcs
	records 0 5 | gcs-put --max-records 3 gs://bucket/moved
	moves_and_copies | test_lines "6 moveTo"
	curl -fsS "$STORAGE_EMULATOR_HOST/storage/v1/b/bucket/o?prefix=moved/k=" | jq -r ".items[].contentType" | uniq |
		test_lines application/gzip
	set_faults gcs
	gcs-compact --older-than 0 gs://bucket/moved
	moves_and_copies | test_lines "9 delete 3 rewriteTo"
	bucket_holds_once gs://bucket/moved 0 5
'

test_expect_success 'gcs: a server that refuses moves is asked once, and a 404 does not pass for published' '
	for status in 400 403 404 501; do
		set_faults gcs "{\"do\":$status,\"match\":\"moveTo\"}"
		records 0 2 | gcs-put -j 1 gs://bucket/unmoved-$status
		moves_and_copies | test_lines "3 delete 1 moveTo 3 rewriteTo"
		bucket_holds_once gs://bucket/unmoved-$status 0 2
	done
'

test_expect_success 'gcs: what one writer has copied, the next does not move over it' '
	set_faults gcs "{\"do\":400,\"match\":\"moveTo\"}" "{\"do\":403,\"method\":\"DELETE\",\"match\":\"-[0-2]$\"}"
	records 0 2 | test_expect_code 1 gcs-put gs://bucket/mixed
	gcs-cat -l gs://bucket/mixed >before
	set_faults gcs
	gcs-put --sweep gs://bucket/mixed
	moves_and_copies | test_lines "3 delete 3 moveTo"
	gcs-cat -l gs://bucket/mixed | test_cmp before -
'

test_expect_success 'a probe that is kept for one endpoint does not count for another' '
	mkdir run
	export MILLRACE_RUN=$PWD/run
	records 0 0 | gcs-put s3://bucket/cached
	mkdir other
	cd other
	use_s3_standin --ignore-preconditions
	for again in 1 2; do
		records 0 0 | test_expect_code 1 gcs-put s3://bucket/cached 2>err
		test_grep "ignores preconditions" err
	done
'

test_expect_success 'a store that ignores preconditions is refused, unless with --no-ledger' '
	use_s3_standin --ignore-preconditions
	records 0 2 | test_expect_code 1 gcs-put s3://bucket/careless 2>err
	test_grep precondition err
	test_expect_code 1 gcs-put --status s3://bucket/careless
	records 0 2 | gcs-put --no-ledger s3://bucket/careless
	bucket_holds_once s3://bucket/careless 0 2
'

test_done
