#!/usr/bin/env bash
# fake-gcs-server with Google's client, and SeaweedFS, which checks signatures, with boto3.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/stores.sh
. "$T/lib/stores.sh"

use_service gcs s3
use_python
export MILLRACE_PART_SIZE=5M

client() {
	"$PYTHON" "$T/services/bucket_client.py" "$@"
}

# 12 MB: three parts.
seq -f '{"n":"%0990.0f"}' 12000 >large
seq -f '{"n":%.0f}' 100 >small

for cloud in gcs s3; do
	url=${cloud/gcs/gs}://$("new_${cloud}_bucket" store) || bail_out "cannot make a bucket"
	export url

	test_expect_success "$cloud: the store keeps its contract" '
		store_test $url/contract
	'

	test_expect_success "$cloud: gcs-ledger check finds no problem, and leaves nothing" '
		gcs-ledger check $url/checked | tee found
		jq -se "any(.check == \"copy\" and .result == \"ok\")" found
		client cat $url/checked/ | test_lines
	'

	test_expect_success "$cloud: the vendor's client reads what gcs-put wrote, whole and in parts" '
		jq -c ".k = \"a b/소\"" small | partition-path --drop k "k={k}" | gcs-put $url/out
		client cat "$url/out/k=a%20b%2F%EC%86%8C/" | gzip -d | cmp - small
		client describe $url/out/k= | test_lines "application/gzip None"
		gcs-put --compress none $url/large large
		client cat $url/large/1 | cmp - large
	'

	test_expect_success "$cloud: gcs-cat reads what the vendor's client wrote, also with Content-Encoding" '
		client put "$url/in/a +%2F=소.json" <large
		gzip <small | client put $url/in/b.json gzip
		gcs-cat $url/in | cmp - <(cat large small)
	'
done

test_expect_success 's3: a listing of more than 1,000 objects is read to its end' '
	curl -fsS --aws-sigv4 "aws:amz:$AWS_REGION:s3" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		-H "x-amz-content-sha256: UNSIGNED-PAYLOAD" -X PUT -d x \
		"$AWS_ENDPOINT_URL/${url#s3://}/many/[0001-1010]"
	gcs-cat -l $url/many | jq -r .url | cmp - <(seq -f "$url/many/%04.0f" 1010)
'

test_expect_success 's3: a wrong secret is refused' '
	AWS_SECRET_ACCESS_KEY=wrong test_expect_code 1 gcs-cat $url/in/ 2>err
	test_grep "HTTP 403: SignatureDoesNotMatch" err
'

test_done
