# shellcheck shell=bash
# The harness of the shell tests. A test file sources this, states its tests and calls test_done.
# It runs in an empty directory of its own, with the tools first on PATH. KEEP=1 keeps that directory.

# After a syntax error here, such as a conflict's markers, the test file would go on where it stands.
"$BASH" -n "${BASH_SOURCE[0]}" || exit 1

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
T=$ROOT/t
PYTHON=${PYTHON:-/usr/bin/python3}
MILLRACE_CACHE=${MILLRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/millrace}
PATH=${MILLRACE_BIN:-$ROOT/bin}:$PATH
TRASH=$(mktemp -d "${TMPDIR:-/tmp}/millrace-test.XXXXXX") || exit 1
export ROOT T PYTHON MILLRACE_CACHE PATH TRASH

# Nothing of the user's may steer a test towards a real cluster or cloud.
unset KAFKA_BROKERS KCAT_CONFIG MILLRACE_RUN MILLRACE_LOG MILLRACE_AUTH MILLRACE_LEASE MILLRACE_PROCESS_TIMEOUT \
	"${!MILLRACE_GOOGLE_@}" "${!MILLRACE_CATALOG_@}" \
	"${!MILLRACE_S3_@}" "${!SCHEMA_REGISTRY_@}" "${!AWS_@}" "${!GOOGLE_@}" "${!GCE_@}" \
	"${!CLOUDSDK_@}" "${!XDG_@}" STORAGE_EMULATOR_HOST PUBSUB_EMULATOR_HOST "${!BIGQUERY_@}" \
	http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
export HOME=$TRASH/.home LC_ALL=C.UTF-8 TZ=UTC PYTHONDONTWRITEBYTECODE=1
export AWS_EC2_METADATA_DISABLED=true NO_GCE_CHECK=true
# A tool may keep memory until it exits. A sanitizer must not pass for an expected failure.
export ASAN_OPTIONS=detect_leaks=0:exitcode=99 UBSAN_OPTIONS=print_stacktrace=1:exitcode=99
mkdir "$HOME" "$TRASH/.harness"
cd "$TRASH" || exit 1

test_count=0
test_failures=0

# Stops what test_spawn started and runs what test_at_exit was given.
test_cleanup() {
	local pid
	if [ -f "$TRASH/.harness/pids" ]; then
		while read -r pid; do
			kill "$pid" && kill -CONT "$pid"
		done <"$TRASH/.harness/pids" 2>/dev/null
	fi
	[ ! -f "$TRASH/.harness/at-exit" ] || bash "$TRASH/.harness/at-exit" >&2
	if [ -n "${KEEP:-}" ]; then echo "# kept $TRASH"; else rm -rf "$TRASH"; fi
}
trap test_cleanup EXIT
trap 'exit 1' INT TERM

# test_expect_success SENTENCE BODY: BODY runs in a subshell with errexit and pipefail, so every
# line must succeed. Files last from test to test; variables do not.
test_expect_success() {
	local log=$TRASH/.harness/log status
	test_count=$((test_count + 1))
	(
		set -e -o pipefail
		trap 'echo "failed with status $?: $BASH_COMMAND" >&2' ERR
		eval "$2"
	) >"$log" 2>&1 </dev/null
	status=$?
	if [ "$status" -eq 0 ]; then
		echo "ok $test_count - $1"
	else
		test_failures=$((test_failures + 1))
		echo "not ok $test_count - $1"
		{ echo "$1" && tail -n 60 "$log" | cut -c 1-600; } | sed 's/^/# /' >&2
	fi
	rm -f "$log"
}

# test_skip SENTENCE REASON
test_skip() {
	test_count=$((test_count + 1))
	echo "ok $test_count - $1 # SKIP $2"
}

# Like test_expect_success, for a test of the public data sets in the folder $OUTSIDE_DATA.
test_with_outside_data() {
	if [ -d "${OUTSIDE_DATA:-}" ]; then
		test_expect_success "$@"
	else
		test_skip "$1" "OUTSIDE_DATA is not set"
	fi
}

test_done() {
	echo "1..$test_count"
	exit $((test_failures > 0))
}

# test_cmp EXPECTED ACTUAL
test_cmp() {
	diff -u "$1" "$2"
}

# COMMAND | test_lines LINE...: the input is exactly these lines; with none, it is empty.
test_lines() {
	diff -u <([ $# -eq 0 ] || printf '%s\n' "$@") -
}

# test_expect_code STATUS COMMAND...
test_expect_code() {
	local want=$1 status=0
	shift
	"$@" || status=$?
	[ "$status" -eq "$want" ] || { echo "exit status $status, not $want: $*" >&2 && return 1; }
}

# test_grep REGEX FILE
test_grep() {
	grep -Eq -- "$1" "$2" || { echo "no '$1' in $2:" >&2 && cat "$2" >&2 && return 1; }
}

# test_no_grep REGEX FILE. Use it for `! grep`, whose failure errexit ignores.
test_no_grep() {
	test_expect_code 1 grep -E -- "$1" "$2"
}

# test_spawn COMMAND...: starts COMMAND in the background, as $!, until this file's tests end.
test_spawn() {
	"$@" <&0 &
	echo $! >>"$TRASH/.harness/pids"
}

# test_at_exit COMMAND...
test_at_exit() {
	echo "${*@Q}" >>"$TRASH/.harness/at-exit"
}

# wait_until COMMAND...: tries COMMAND until it succeeds, for at most $WAIT_SECONDS.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-60}))
	until "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || { echo "timed out waiting for: $*" >&2 && return 1; }
		sleep 0.05
	done
}

# start_standin NAME SCRIPT [ARG...]: runs t/standins/SCRIPT, which listens on a loopback port of
# the kernel's choice and prints its address on one line. That address is left in the file NAME.url.
start_standin() {
	local name=$1 script=$2
	shift 2
	rm -f "$name.url"
	test_spawn "$PYTHON" -u "$T/standins/$script" "$@" >"$name.url" 2>"$name.log" </dev/null
	wait_until test -s "$name.url"
}

# False under a sanitizer or an emulator, which needs much memory of its own.
runs_natively() {
	(ulimit -v 65536 && log-classify --version) >/dev/null 2>&1
}

# cap_memory MIB: limits this shell's children, if they run natively.
cap_memory() {
	! runs_natively || ulimit -v $(($1 * 1024))
}
