#!/usr/bin/env bash
# An Iceberg table in your catalog, and one at a location in each of your buckets.
# shellcheck disable=SC2034,SC2154
places=${MILLRACE_CLOUD_CATALOG:-}${MILLRACE_CLOUD_STORES:-}
[ -z "$places" ] && NEEDS=MILLRACE_CLOUD_CATALOG || NEEDS=places
. "$(dirname "$0")/account.sh"
# shellcheck source=t/lib/iceberg.sh
. "$T/lib/iceberg.sh"

# put_again FILE: as a service would after a lost race.
put_again() {
	put "$table" "$1" || { [ $? -eq 75 ] && put "$table" "$1"; }
}

# check_table PLACE [OPTION...]: the options are for a new table.
check_table() {
	new=("${@:2}")

	test_expect_success "$1: a table is made, gains a column, and holds each record once" '
		numbers 0 5 | put --max-records 3 "${new[@]}" "$table"
		numbers 0 8 ".more = \"x\"" | put "$table"
		holds "$table" 0 8
		columns_of "$table" | test_lines "n long" "more string"
	'

	test_expect_success "$1: of commits that race, none is lost and none is doubled" '
		numbers 9 11 >same
		numbers 12 14 "._pipe.partition = 1" >other
		put_again same &
		first=$!
		put_again other &
		put_again same
		wait $first
		wait $!
		holds "$table" 0 14
	'

	test_expect_success "$1: a compaction keeps the rows, and the offsets" '
		iceberg-compact "${catalog[@]}" --min-files 2 "$table"
		show --files "$table" | wc -l | test_lines 1
		numbers 0 11 | put "$table"
		holds "$table" 0 14
	'
}

for store in ${MILLRACE_CLOUD_STORES:-}; do
	scratch_in "$store"
	table=$url/table
	check_table "$store"
done

if [ -n "${MILLRACE_CLOUD_CATALOG:-}" ]; then
	read -ra catalog <<<"--catalog $MILLRACE_CLOUD_CATALOG"
	table=$SCRATCH.numbers
	check_table "the catalog" ${MILLRACE_CLOUD_LOCATION:+--location "$MILLRACE_CLOUD_LOCATION"}
	echo "# $table is left in the catalog, for you to read with your own engine and to drop"
fi

test_done
