#!/usr/bin/env bash
# The transport to GCS and S3, against stand-ins.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"

use_gcs_standin --page 2
use_s3_standin --page 2
export MILLRACE_PART_SIZE=256K MILLRACE_RETRY=20s

# Three parts, and one.
seq 100000 >large
echo small >small

# put NAME.FILE URL: the status of storing the file FILE as NAME.FILE, by a swap if that exists.
put() {
	store_test "$2" put "$1" <"${1##*.}"
}

# spoil_each_call STANDIN URL FILE FAULT: for every N, stores FILE with the Nth request spoiled.
spoil_each_call() {
	local n
	for ((n = 2; ; n++)); do
		set_faults "$1" "{\"do\":\"$4\",\"nth\":$n}"
		put "$4-$n.$3" "$2" | test_lines ok
		requests_to "$1" >requests
		grep -q "\"fault\":\"$4\"" requests || break
		set_faults "$1"
		gcs-cat "$2/$4-$n.$3" | cmp - "$3"
	done
	test "$n" -gt 2
}

# at_completion FAULT N [TIMES]: a rule for the Nth request that completes a multipart upload.
at_completion() {
	echo "{\"do\":\"$1\",\"method\":\"POST\",\"match\":\"uploadId\",\"nth\":$2,\"times\":${3:-1}}"
}

uploads_started() {
	requests_to s3 | grep -cF "?uploads"
}

uploads_open() {
	curl -fsS "$AWS_ENDPOINT_URL/_uploads"
}

for cloud in gcs s3; do
	export url=${cloud/gcs/gs}://bucket/$cloud

	test_expect_success "$cloud: the store keeps its contract" '
		store_test $url/contract
	'

	for fault in 429 reset lose-reply; do
		test_expect_success "$cloud: an upload survives $fault at each of its requests" '
			spoil_each_call $cloud $url small $fault
			spoil_each_call $cloud $url large $fault
		'
	done

	test_expect_success "$cloud: a swap whose reply is lost is unknown, never a conflict" '
		put swapped.small $url | test_lines ok
		for fault in lose-reply late-503; do
			set_faults $cloud "{\"do\":\"$fault\",\"nth\":2}"
			echo $fault >changed
			store_test $url put swapped.small <changed | test_lines unknown
			gcs-cat $url/swapped.small | test_lines $fault
		done
	'

	test_expect_success "$cloud: the parts of an upload share one connection" '
		set_faults $cloud
		put shared.large $url | test_lines ok
		requests_to $cloud | jq -sc "[length > 4, (map(.connection) | unique | length)]" |
			test_lines "[true,1]"
	'

	test_expect_success "$cloud: bytes that change on the way up are not stored" '
		set_faults $cloud "{\"do\":\"flip-in\",\"method\":\"PUT\"}" "{\"do\":\"flip-in\",\"match\":\"=multipart\"}"
		seq 100 >medium
		put flipped.medium $url | test_lines failed
		put flipped.large $url | test_lines failed
		gcs-cat --allow-empty "$url/flipped*" | test_lines
	'

	test_expect_success "$cloud: bytes that change on the way down are an error" '
		set_faults $cloud
		put down.small $url
		set_faults $cloud "{\"do\":\"flip-out\",\"nth\":2}"
		test_expect_code 1 gcs-cat $url/down.small 2>err
		test_grep "^gcs-cat: $url/down.small: .*CRC32C" err
	'

	test_expect_success "$cloud: a download that breaks off goes on where it was" '
		set_faults $cloud "{\"do\":\"cut\",\"nth\":2,\"times\":3}"
		gcs-cat $url/shared.large | cmp - large
		requests_to $cloud | jq -r .fault | test_lines "" cut cut cut ""
	'

	test_expect_success "$cloud: 403 is not retried, and 503 only for a while" '
		set_faults $cloud "{\"do\":403}"
		test_expect_code 1 gcs-cat $url/ 2>err
		test_grep "^gcs-cat: $url/: HTTP 403: .*injected fault" err
		requests_to $cloud | wc -l | test_lines 1
		set_faults $cloud "{\"do\":503}"
		MILLRACE_RETRY=200ms test_expect_code 1 gcs-cat $url/ 2>err
		test_grep "HTTP 503" err
		test "$(requests_to $cloud | wc -l)" -gt 1
		set_faults $cloud
	'

	test_expect_success "$cloud: a missing bucket is named, also with --allow-empty" '
		test_expect_code 1 gcs-cat --allow-empty ${url%%/*}//missing/x 2>err
		test_grep "missing/x/: HTTP 404: .*bucket does not exist" err
	'

	test_expect_success "$cloud: a store that ignores preconditions is refused, and left empty" '
		mkdir lax-$cloud
		cd lax-$cloud
		use_${cloud}_standin --ignore-preconditions
		echo "{\"_pipe\":{\"topic\":\"t\",\"partition\":0,\"offset\":0},\"n\":1}" >record
		test_expect_code 1 gcs-put $url record 2>err
		test_grep "ignores preconditions" err
		test_expect_code 1 gcs-cat $url
	'
done

test_expect_success 'gcs: an upload goes on from what arrived, and anew if its session is gone' '
	set_faults gcs "{\"do\":\"keep-half\",\"method\":\"PUT\",\"nth\":2}"
	put half.large gs://bucket | test_lines ok
	set_faults gcs "{\"do\":410,\"method\":\"PUT\",\"nth\":2}"
	put gone.large gs://bucket | test_lines ok
	gcs-cat gs://bucket/half.large gs://bucket/gone.large | cmp - <(cat large large)
'

test_expect_success 'gcs: a copy that takes several calls is finished' '
	set_faults gcs "{\"do\":\"slow-copy\",\"match\":\"rewriteTo\"}"
	store_test gs://bucket/slow
	requests_to gcs | grep -F "rewriteToken=go on+"
'

test_expect_success 's3: an error inside a 200, and a 409, are retried' '
	set_faults s3 "{\"do\":\"error-in-200\",\"method\":\"POST\",\"nth\":2}" "{\"do\":\"race\",\"match\":\"small\",\"nth\":2}"
	put late.large s3://bucket | test_lines ok
	put late.small s3://bucket | test_lines ok
	gcs-cat "s3://bucket/late.*" | cmp - <(cat large small)
'

test_expect_success 's3: after a 409 an upload in parts starts anew, to create and to swap' '
	before=$(uploads_open)
	for fault in race race-in-200; do
		for first in 1 2; do
			seq $first 100000 >changed
			set_faults s3 "$(at_completion $fault 1 2)"
			store_test s3://bucket put $fault <changed | test_lines ok
			uploads_started | test_lines 3
			gcs-cat s3://bucket/$fault | cmp - changed
		done
	done
	test "$(uploads_open)" = "$before"
'

test_expect_success 's3: an upload that always meets a 409 fails after four starts' '
	before=$(uploads_open)
	set_faults s3 "$(at_completion race 1 100)"
	put raced.large s3://bucket 2>err | test_lines failed
	test_grep "raced.large: HTTP 409: ConditionalRequestConflict" err
	uploads_started | test_lines 4
	test "$(uploads_open)" = "$before"
'

test_expect_success 's3: a swap that may have landed stays unknown when it starts anew' '
	set_faults s3
	put doubted.large s3://bucket | test_lines ok
	set_faults s3 "$(at_completion lose-reply 1)" "$(at_completion race 1)"
	seq 2 100000 >changed
	store_test s3://bucket put doubted.large <changed | test_lines unknown
	uploads_started | test_lines 2
	gcs-cat s3://bucket/doubted.large | cmp - changed
'

test_expect_success 's3: a store without conditional copies gets plain ones' '
	set_faults s3 "{\"do\":501,\"method\":\"PUT\",\"match\":\"json.gz\",\"nth\":1}"
	echo "{\"n\":1}" | gcs-put s3://bucket/plain
	requests_to s3 | grep -F "\"501\""
	gcs-cat s3://bucket/plain | test_lines "{\"n\":1}"
'

test_expect_success 's3: an upload that fails leaves no parts behind' '
	before=$(uploads_open)
	set_faults s3 "{\"do\":403,\"match\":\"partNumber=2\"}"
	put refused.large s3://bucket | test_lines failed
	test "$(uploads_open)" = "$before"
'

test_expect_success 's3: a wrong region is answered with the right one' '
	AWS_REGION=eu-west-1 test_expect_code 1 gcs-cat s3://bucket/ 2>err
	test_grep "set AWS_REGION=us-east-1" err
	echo "{}" | AWS_REGION=eu-west-1 test_expect_code 1 gcs-put s3://bucket/far 2>err
	test_grep "_ledger/state: .*set AWS_REGION=us-east-1" err
'

test_expect_success 'over TLS the store keeps its contract, and an unknown certificate is not retried' '
	mkdir tls
	cd tls
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=standin \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem
	cat key.pem cert.pem >both.pem
	use_s3_standin --tls both.pem
	SSL_CERT_FILE=cert.pem store_test s3://bucket
	test_expect_code 1 gcs-cat --stats s3://bucket 2>err
	test_grep "certificate" err
	test_grep " 0 retries" err
	mkdir none hashed
	cp cert.pem hashed
	openssl rehash hashed
	MILLRACE_CA_DIR=hashed SSL_CERT_FILE=never-read gcs-cat --allow-empty s3://bucket/nothing
	MILLRACE_CA_DIR=none SSL_CERT_FILE=cert.pem MILLRACE_RETRY=0 gcs-cat --allow-empty s3://bucket/nothing
	MILLRACE_CA_DIR=none test_expect_code 1 gcs-cat s3://bucket
	SSL_CERT_DIR=hashed test_expect_code 1 gcs-cat --allow-empty s3://bucket/nothing
'

test_expect_success 'a full disk leaves no file in a directory' '
	(trap "" XFSZ && ulimit -f 8 && put x.large full 2>&1) | cat >out
	test_grep "full/x.large: cannot write: File too large" out
	find full -type f | test_lines
'

test_done
