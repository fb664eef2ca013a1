# shellcheck shell=bash
# Source this instead of test.sh, after naming in $NEEDS a variable without which there is nothing to
# test. It gives the tests your credentials and endpoints, which the harness hides. Only
# `scripts/test --cloud` gets past its start.
if [ -z "${MILLRACE_CLOUD:-}" ]; then
	echo "1..0 # SKIP use scripts/test --cloud"
	exit
fi
if [ -z "${!NEEDS:-}" ]; then
	echo "1..0 # SKIP $NEEDS is not set"
	exit
fi

declare -A yours
for name in $(compgen -e | grep -E '^(HOME$|AWS_|GOOGLE_|GCE_|CLOUDSDK_|BIGQUERY_|MILLRACE_)|_(EMULATOR_HOST|proxy|PROXY)$'); do
	yours[$name]=${!name}
done
. "$(dirname "$0")/../lib/test.sh"
for name in "${!yours[@]}"; do
	export "$name=${yours[$name]}"
done

# The name of all that a file makes in your account.
SCRATCH=millrace_test_$SRANDOM
export SCRATCH

# scratch_in URL: sets $url to a folder there, which is emptied at the end.
scratch_in() {
	url=${1%/}/$SCRATCH
	test_at_exit bash -c '. "$T/lib/stores.sh" && store_test "$0" clear' "$url"
}

# answer TEXT...: what a test has found out, where no document says it. It is shown after the result.
answer() {
	echo "#   $*" >&4
}

# test_asking SENTENCE BODY: a test that may call `answer`.
test_asking() {
	test_expect_success "$@" 4>"$TRASH/answers"
	cat "$TRASH/answers"
}
