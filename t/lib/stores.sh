# shellcheck shell=bash
# Stand-ins for the cloud, for a test file that has sourced test.sh. What they export lasts for
# the file when they are started outside a test's body.

# use_gcs_standin [OPTION...]
use_gcs_standin() {
	start_standin gcs gcs.py "$@"
	STORAGE_EMULATOR_HOST=$(<gcs.url)
	export STORAGE_EMULATOR_HOST
}

# use_s3_standin [OPTION...]
use_s3_standin() {
	start_standin s3 s3.py "$@"
	AWS_ENDPOINT_URL=$(<s3.url)
	export AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test-secret
}

# set_faults NAME [RULE...]: each rule is a JSON object, as t/standins/faulty.py describes.
set_faults() {
	local name=$1 IFS=,
	shift
	curl -fsS --data-binary "[$*]" "$(<"$TRASH/$name.url")/_faults"
}

# set_bucket URL JSON: the bucket's settings, as its stand-in describes them.
set_bucket() {
	case $1 in
	gs://*) curl -fsS -o /dev/null -X PATCH -d "$2" "$STORAGE_EMULATOR_HOST/storage/v1/b/${1#*//}" ;;
	*) curl -fsS -X PUT -d "$2" "$AWS_ENDPOINT_URL/_settings/${1#*//}" ;;
	esac
}

# requests_to NAME: those since set_faults, one a line: {"method", "url", "fault", "connection"}.
requests_to() {
	curl -fsS "$(<"$TRASH/$1.url")/_requests" | jq -c '.[]'
}

# was_requested NAME REGEX. No pipe: grep's early end would fail it under pipefail.
was_requested() {
	grep -q -- "$2" <<<"$(requests_to "$1")"
}

# store_test ARG...: t/unit/store.c, from the build that the tools under test are from.
store_test() {
	local program=${MILLRACE_BIN:-$ROOT/bin}/../t/unit/store
	[ -x "$program" ] || program=$ROOT/build/default/t/unit/store
	"$program" "$@"
}

use_pubsub_standin() {
	start_standin pubsub pubsub.py
	PUBSUB_EMULATOR_HOST=$(sed 's,^http://,,' pubsub.url)
	export PUBSUB_EMULATOR_HOST
}
