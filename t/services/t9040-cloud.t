#!/usr/bin/env bash
# `scripts/test --cloud` on loopback: SeaweedFS, fake-gcs-server, Iceberg's REST servlet, and stand-ins
# for BigQuery and Pub/Sub. This shows that those tests run, and nothing about a cloud.
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/stores.sh
. "$T/lib/stores.sh"
# shellcheck source=../lib/bigquery.sh
. "$T/lib/bigquery.sh"

use_service gcs s3 iceberg
use_pubsub_standin
unset "${!MILLRACE_CLOUD_@}"
gs=$(new_gcs_bucket cloud) || bail_out "cannot make a GCS bucket"
s3=$(new_s3_bucket cloud) || bail_out "cannot make an S3 bucket"
export MILLRACE_CLOUD_STORES="gs://$gs/a s3://$s3" MILLRACE_CLOUD_CATALOG="$ICEBERG_CATALOG --login none"
export MILLRACE_CLOUD_PUBSUB=test/letters MILLRACE_BIN=${MILLRACE_BIN:-$ROOT/bin} MILLRACE_PART_SIZE=5M
export MILLRACE_RETRY=5s

# The keys are in a file, under a relative path, as a user's may be.
printf '[default]\naws_access_key_id=%s\naws_secret_access_key=%s\n' "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" >keys
unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
export AWS_SHARED_CREDENTIALS_FILE=keys

test_expect_success 'the tests of an account pass, and report what was billed' '
	"$ROOT/scripts/test" --cloud test >out 2>&1 || { grep -v ^ok out && false; }
	test_grep "^ok .* gs://$gs/a: a compaction and an undo" out
	test_grep "^ok .* s3://$s3: of commits that race" out
	test_grep "^ok .* the catalog: a compaction" out
	test_grep "^ok .* one replay gets every letter" out
	test_grep "^#   billed [1-9][0-9]* bytes .*: one update, joined on TO_JSON_STRING" out
	test_grep "^test: BIGQUERY_EMULATOR_HOST is set" out
'

test_expect_success 'they leave nothing in the buckets' '
	for store in $MILLRACE_CLOUD_STORES; do
		gcs-cat -l --allow-empty "$store" | test_lines
	done
	curl -fsS "$STORAGE_EMULATOR_HOST/storage/v1/b/$gs/o" | jq ".items[]?" | test_lines
'

test_expect_success 'run in any other way, or with nothing named, they make no request' '
	set_faults pubsub
	for file in "$T"/cloud/*.t; do "$file"; done | cut -c 1-11 | uniq | test_lines "1..0 # SKIP"
	unset "${!MILLRACE_CLOUD_@}"
	test_expect_code 2 "$ROOT/scripts/test" --cloud none 2>err
	test_grep "nothing to test" err
	requests_to pubsub | test_lines
'

test_done
