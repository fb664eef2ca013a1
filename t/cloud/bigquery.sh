# shellcheck shell=bash
# Source this instead of account.sh, for a $DATASET that is dropped afterwards.
# shellcheck disable=SC2034
NEEDS=MILLRACE_CLOUD_PROJECT
# shellcheck source=t/cloud/account.sh
. "$(dirname "$0")/account.sh"
export GOOGLE_CLOUD_PROJECT=$MILLRACE_CLOUD_PROJECT

DATASET=$SCRATCH
echo "CREATE SCHEMA $DATASET OPTIONS (default_table_expiration_days = 1)" | bq-run -q || exit
echo "DROP SCHEMA $DATASET CASCADE" >drop.sql
test_at_exit bq-run -q "$PWD/drop.sql"

at_google() {
	[ -z "${BIGQUERY_EMULATOR_HOST:-}" ]
}

# test_at_google SENTENCE BODY: for what no stand-in can answer.
test_at_google() {
	if at_google; then test_asking "$@"; else test_skip "$1" "only BigQuery itself can tell"; fi
}

# billed WHAT: runs the SQL of standard input, reports its bill, and prints that in bytes.
billed() {
	local bytes
	bq-run >rows 2>report || { cat report >&2 && return 1; }
	bytes=$(sed -En 's/.* billed ([0-9]+) bytes.*/\1/p' report)
	[ -n "$bytes" ] || { cat report >&2 && return 1; }
	answer "billed $bytes bytes ($(numfmt --to=iec "$bytes")): $1"
	echo "$bytes"
}
