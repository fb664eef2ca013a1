#!/usr/bin/env bash
# Commits in each of your buckets, whatever its settings.
# shellcheck disable=SC2034,SC2154
NEEDS=MILLRACE_CLOUD_STORES
. "$(dirname "$0")/account.sh"
# shellcheck source=t/lib/sink.sh
. "$T/lib/sink.sh"
# shellcheck source=t/lib/stores.sh
. "$T/lib/stores.sh"

# stored_are LAST
stored_are() {
	diff <(seq 0 "$1") <(gcs-cat "$url/log" | jq .n | sort -n)
}

# put_again FILE: as a service would after a lost race.
put_again() {
	gcs-put "$url/log" "$1" || { [ $? -eq 75 ] && gcs-put "$url/log" "$1"; }
}

for store in $MILLRACE_CLOUD_STORES; do
	scratch_in "$store"

	test_asking "$store: gcs-ledger check finds no problem" '
		status=0
		gcs-ledger check "$url/log" >found || status=$?
		jq -r "select(.result != \"ok\") | \"\(.result), \(.check): \(.detail)\"" found |
			while read -r line; do answer "$line"; done
		test $status -eq 0
	'

	test_expect_success "$store: the store keeps its contract, racing writes included" '
		store_test "$url/contract"
	'

	test_expect_success "$store: writers that overlap, one after another and at once, store each record once" '
		records 0 8 | gcs-put --max-records 6 "$url/log"
		records 0 29 >overlap
		put_again overlap &
		put_again overlap
		wait $!
		stored_are 29
	'

	test_expect_success "$store: a compaction and an undo leave what the receipts say" '
		gcs-compact --older-than 0 "$url/log"
		gcs-cat -l "$url/log" | wc -l | test_lines 3
		records 30 32 | gcs-put "$url/log"
		gcs-ledger undo "$url/log" "$(gcs-ledger log "$url/log" | jq -rs "last.id")"
		stored_are 29
		gcs-ledger verify "$url/log" | jq -r "keys[]" | test_no_grep problem -
	'
done

test_done
