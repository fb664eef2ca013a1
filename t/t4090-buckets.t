#!/usr/bin/env bash
# Buckets as companies set them up, and gcs-ledger check, against the stand-ins.
# shellcheck disable=SC2119
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/sink.sh"
. "$T/lib/stores.sh"

use_gcs_standin
use_s3_standin
export MILLRACE_PART_SIZE=256K

# names_in URL: all that its bucket holds.
names_in() {
	local bucket=${1#*//}
	case $1 in
	gs://*) curl -fsS "$STORAGE_EMULATOR_HOST/storage/v1/b/$bucket/o" | jq -r '.items[]?.name' ;;
	*) gcs-cat -l --allow-empty "$1"/{,_staging/,_ledger/} | jq -r .url ;;
	esac
}

# check STATUS URL: prints what is not ok. All is left in `found`.
check() {
	test_expect_code "$1" gcs-ledger check "$2" >found
	jq -r 'select(.result != "ok") | "\(.result) \(.check)"' found
}

# rows_are URL LAST
rows_are() {
	diff <(seq 0 "$2") <(gcs-cat "$1" | jq .n | sort -n)
}

# headers_of BUCKET REGEX: the distinct options with which such objects were begun.
headers_of() {
	curl -fsS "$AWS_ENDPOINT_URL/_headers/$1" |
		jq -r --arg name "$2" '[with_entries(select(.key | test($name)))[] | [.[]] | sort | join(" ")] | unique[]'
}

# s3_rules BUCKET XML...: a lifecycle rule of each.
s3_rules() {
	set_bucket "s3://$1" "{\"lifecycle\":\"$(printf '<Rule>%s</Rule>' "${@:2}")\"}"
}

# Two parts.
seq -f '{"n":%.0f}' 0 29999 >large
ON='<Status>Enabled</Status>'
ABORT="$ON<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation></AbortIncompleteMultipartUpload>"
EXPIRE='<Expiration><Days>30</Days></Expiration>'
export ON ABORT EXPIRE

test_expect_success 'check tries each operation, and leaves nothing behind' '
	s3_rules fit "$ABORT"
	for url in gs://fit s3://fit; do
		check 0 $url/log | test_lines
		jq -r .check found | grep -vx move |
			test_lines list "read ledger" create read delete replace "upload in parts" copy
		names_in $url | test_lines
	done
	was_requested gcs "moveTo/o/log/_staging/"
	was_requested s3 "partNumber=2"
	curl -fsS "$AWS_ENDPOINT_URL/_uploads" | jq . | test_lines 0
	check 0 folder | test_lines
	find folder -type f | test_lines
'

test_expect_success 'check leaves a destination in use as it is' '
	records 0 5 | gcs-put gs://used
	names_in gs://used >before
	gcs-put --status gs://used >status
	check 0 gs://used | test_lines
	names_in gs://used | test_cmp before -
	gcs-put --status gs://used | test_cmp status -
'

while IFS='|' read -r url rule operation permission; do
	export url rule operation permission
	test_expect_success "check names $permission, if $operation is refused" '
		standin=${url%%:*}
		set_faults ${standin/gs/gcs} "{\"do\":403,$rule}"
		check 1 $url | grep ^problem | test_lines "problem $operation"
		set_faults ${standin/gs/gcs}
		jq -r "select(.result == \"problem\") | .detail + \" \" + .needs" found >said
		test_grep "^$url/.*HTTP 403.*$permission" said
	'
done <<'END'
gs://denied|"match":"prefix="|list|storage.objects.list
gs://denied|"match":"_ledger/state"|read ledger|storage.objects.get
gs://denied|"match":"uploadType"|create|storage.objects.create
gs://denied|"method":"DELETE"|delete|storage.objects.delete
gs://denied|"match":"rewriteTo"|copy|storage.objects.create
s3://denied|"match":"list-type"|list|s3:ListBucket
s3://denied|"method":"GET","match":"check-first$"|read|s3:GetObject
s3://denied|"method":"PUT","match":"_ledger/"|replace|s3:PutObject
s3://denied|"match":"partNumber"|upload in parts|kms:Decrypt
s3://denied|"method":"DELETE"|delete|s3:DeleteObject
END

test_expect_success 'what only costs money, or only the check needs, is a note' '
	set_faults gcs "{\"do\":403,\"match\":\"moveTo|/b/fit$\"}"
	check 0 gs://fit | test_lines "note settings" "note move"
	set_faults gcs
	set_bucket gs://dear "{\"softDeletePolicy\":{\"retentionDurationSeconds\":\"604800\"},\"storageClass\":\"COLDLINE\"}"
	check 0 gs://dear | test_lines "note soft delete" "note storage class"
	set_faults s3 "{\"do\":403,\"match\":\"versioning=\"}" "{\"do\":403,\"method\":\"DELETE\",\"match\":\"uploadId\"}"
	check 0 s3://plain | test_lines "note versioning" "note lifecycle" "note abort"
	set_faults s3
'

test_expect_success 'a retention policy is found before a row is uploaded, and --no-ledger is a way out' '
	set_bucket gs://retained "{\"retentionPolicy\":{\"retentionPeriod\":\"86400\"}}"
	check 1 gs://retained | test_lines "problem retention"
	names_in gs://retained | test_lines
	records 0 5 | test_expect_code 1 gcs-put gs://retained 2>err
	test_grep "retention policy.*--no-ledger" err
	names_in gs://retained | sed "s/.*-probe-.*/probe/" | test_lines probe
	records 0 5 | gcs-put --no-ledger gs://retained
	rows_are gs://retained 5
'

test_expect_success 'check finds it without the right to read settings, and so does the compactor' '
	set_faults gcs "{\"do\":403,\"match\":\"/b/retained$\"}"
	check 1 gs://retained | test_lines "note settings" "problem delete"
	set_faults gcs
	records 6 11 | gcs-put --no-ledger gs://retained
	test_expect_code 1 gcs-compact --older-than 0 gs://retained 2>err
	test_grep "retention policy" err
	names_in gs://retained | grep _staging | sed -E "s/.*-(probe|check)-.*/scratch/" | uniq | test_lines scratch
'

test_expect_success 'a hold is a problem, and retention with versions is none' '
	set_bucket gs://held "{\"defaultEventBasedHold\":true}"
	check 1 gs://held | test_lines "problem hold"
	set_bucket gs://versions "{\"retentionPolicy\":{\"retentionPeriod\":\"1\"},\"versioning\":{\"enabled\":true}}"
	check 0 gs://versions | test_lines "note retention" "note versioning"
'

test_expect_success 'gcs: a lifecycle rule is a problem if it can delete the ledger or staged objects' '
	set_bucket gs://aging "$(jq -n "{lifecycle: {rule: [({age: 30}, {age: 30, matchesPrefix: [\"other/\", \"log/type=\"]},
		{age: 1, matchesSuffix: [\".gz\"]}, {isLive: false}, {numNewerVersions: 2}, {matchesPrefix: [\"x\", \"lo\"]},
		{matchesPrefix: [\"log/_staging/1\"]}, {matchesPrefix: [\"log/_ledger/receipts-\"]} |
		{action: {type: \"Delete\"}, condition: .}), {action: {type: \"SetStorageClass\"}, condition: {age: 1}}]}}")"
	check 1 gs://aging/log
	jq -r ".detail // empty" found | cut -d , -f 1 |
		test_lines "rule "{1,6}" can delete log/_ledger/state" "rule 7 can delete log/_staging/"
'

test_expect_success 's3: likewise, or if it can archive them' '
	s3_rules aging "$ABORT" "$ON<Filter/>$EXPIRE" "<Status>Disabled</Status>$EXPIRE" \
		"$ON<Filter><Prefix>log/type=</Prefix></Filter>$EXPIRE" "$ON<Filter><Tag><Key>k</Key></Tag></Filter>$EXPIRE" \
		"$ON<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>" \
		"$ON<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>" \
		"$ON<Prefix>log/</Prefix><Transition><Days>9</Days><StorageClass>GLACIER</StorageClass></Transition>" \
		"$ON<Transition><Days>30</Days><StorageClass>GLACIER_IR</StorageClass></Transition>"
	check 1 s3://aging/log
	jq -r ".detail // empty" found | cut -d , -f 1 |
		test_lines "rule 2 can delete log/_ledger/state" "rule 8 can archive log/_ledger/state"
'

test_expect_success 's3: under Object Lock an object in parts is stored' '
	set_bucket s3://locked "{\"versioning\":\"$ON\",\"object-lock\":\"<DefaultRetention><Days>1</Days></DefaultRetention>\"}"
	gcs-put --compress none s3://locked large
	gcs-cat s3://locked | cmp - large
	check 0 s3://locked | test_lines "note versioning" "note object-lock" "note lifecycle"
'

test_expect_success 's3: every object gets the encryption and the ACL, and only rows the storage class' '
	set_bucket s3://strict "{\"demands\":{\"x-amz-server-side-encryption\":\"aws:kms\"}}"
	check 1 s3://strict | grep ^problem | test_lines "problem create"
	test_grep MILLRACE_S3_SSE found
	export MILLRACE_S3_KMS_KEY=alias/log MILLRACE_S3_STORAGE_CLASS=STANDARD_IA MILLRACE_S3_ACL=bucket-owner-full-control
	check 0 s3://strict/checked
	gcs-put --compress none s3://strict/log large
	gcs-put --compress none --no-ledger s3://strict/log large
	echo "{\"n\":1}" | json-decode --typed | iceberg-put --no-ledger s3://strict/table
	headers_of strict "^log/_|^table/metadata/" | test_lines "alias/log aws:kms bucket-owner-full-control"
	headers_of strict "^log/[0-9]|^table/data/" | test_lines "STANDARD_IA alias/log aws:kms bucket-owner-full-control"
	unset "${!MILLRACE_S3_@}"
	records 0 0 | MILLRACE_S3_SSE=AES256 gcs-put s3://simple
	headers_of simple . | test_lines AES256
'

test_expect_success 's3: a mistake in those settings is refused before any request' '
	set_faults s3
	for wrong in SSE=kms STORAGE_CLASS=GLACIER "ACL=a b" "KMS_KEY=k"$'\''\r'\''; do
		test_expect_code 2 env "MILLRACE_S3_$wrong" gcs-put s3://bucket large 2>err
		test_grep "MILLRACE_S3_${wrong%%=*}" err
	done
	MILLRACE_S3_SSE=AES256 MILLRACE_S3_KMS_KEY=k test_expect_code 2 gcs-put s3://bucket large
	requests_to s3 | test_lines
'

test_expect_success 's3: a store that refuses quoted ETags gets bare ones, also with a cached probe' '
	set_bucket s3://ceph "{\"etags\":\"bare\"}"
	check 0 s3://ceph | test_lines "note lifecycle" "note replace"
	mkdir run
	for first in 0 3 6; do
		records $first $((first + 2)) | MILLRACE_RUN=$PWD/run timeout 60 gcs-put s3://ceph/log
		numbers=$(seq $first $((first + 2)) | jq -c "{n: .}")
		json-decode --typed <<<"$numbers" | iceberg-put --no-ledger s3://ceph/table
	done
	rows_are s3://ceph/log 8
	iceberg-cat s3://ceph/table | jq .n | sort -n | test_lines {0..8}
'

test_expect_success 's3: there, the next writer finishes a compaction although it has not probed yet' '
	set_faults s3 "{\"do\":403,\"method\":\"DELETE\",\"match\":\"/k=\"}"
	test_expect_code 1 gcs-compact --older-than 0 s3://ceph/log
	set_faults s3
	records 9 9 | gcs-put s3://ceph/log
	rows_are s3://ceph/log 9
'

test_expect_success 's3: one that ignores bare ETags, or refuses both kinds, is unfit' '
	set_bucket s3://lax "{\"etags\":\"lax\"}"
	records 0 2 | test_expect_code 1 gcs-put s3://lax 2>err
	test_grep "ignores preconditions" err
	names_in s3://lax | test_lines
	set_faults s3 "{\"do\":412,\"method\":\"PUT\",\"match\":\"probe\",\"nth\":2,\"times\":2}"
	records 0 2 | test_expect_code 1 gcs-put s3://stubborn 2>err
	test_grep "refuses a write whose If-Match is true" err
'

test_expect_success 'check takes one destination, and nothing that is for undo' '
	test_expect_code 2 gcs-ledger check folder other
	test_expect_code 2 gcs-ledger check --since 1h folder
'

test_done
