# shellcheck shell=bash
# For the tests of Iceberg tables. $catalog holds the options that lead to a catalog, if any.
# shellcheck source=stores.sh
. "$T/lib/stores.sh"
catalog=()

# use_catalog_standin [OPTION...]
use_catalog_standin() {
	start_standin catalog iceberg_catalog.py "$@"
	catalog=(--catalog "$(<catalog.url)")
}

# numbers FIRST LAST [JQ]: {"n":OFFSET} from the topic t, changed by JQ and then typed.
numbers() {
	seq "$1" "$2" | jq -c --argjson from "$1" \
		"{_pipe: {topic: \"t\", partition: 0, offset: ., from: \$from, ts: (1.7e12 + .)}, n: .} | ${3:-.}" |
		json-decode --typed || [ $? -eq 141 ] # a sink may refuse before it reads
}

put() {
	iceberg-put "${catalog[@]}" "$@" >/dev/null
}

# put_lines TABLE LINE...
put_lines() {
	printf '%s\n' "${@:2}" | json-decode --typed | put --no-ledger "$1"
}

show() {
	iceberg-cat "${catalog[@]}" "$@"
}

# compact TABLE [OPTION...]: as much as can be, and at once.
compact() {
	iceberg-compact "${catalog[@]}" --min-files 2 --older-than 0 "$@"
}

# holds TABLE FIRST LAST: each of these numbers once.
holds() {
	diff <(seq "$2" "$3") <(show "$1" | jq .n | sort -n)
}

# columns_of TABLE
columns_of() {
	show --describe "$1" | jq -r '.schema.fields[] | "\(.name) \(.type | .type? // .)"'
}

# snapshot_id TABLE N: of the Nth that is kept, from 1.
snapshot_id() {
	show --snapshots "$1" | jq -rs "sort_by(.sequence)[$2 - 1].id"
}

# edit_metadata DIRECTORY PYTHON: commits as another engine would. `m` is the metadata, and `s` its
# snapshots; head(N) moves main to s[N], and add() is a commit that changes no file.
edit_metadata() {
	"$PYTHON" -S "$T/lib/edit_metadata.py" "$@"
}

# start_put ARG...: as $writer, on what is written to descriptor 8, which it has taken once it waits.
start_put() {
	rm -f feed
	mkfifo feed
	iceberg-put "${catalog[@]}" "$@" <feed >/dev/null 2>writer.err &
	writer=$!
	exec 8>feed
}

feed() {
	cat >&8
	wait_until "$PYTHON" -S -c 'import fcntl, os, sys, termios
pipe = os.open(f"/proc/{sys.argv[1]}/fd/0", os.O_RDONLY | os.O_NONBLOCK)
sys.exit(any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))) or "poll" not in open(f"/proc/{sys.argv[1]}/wchan").read())' "$writer"
}

# finish STATUS
finish() {
	exec 8>&-
	test_expect_code "$1" wait "$writer"
}

# changes "OP SEQ ROW"...: typed change records. OP is u, d or t, and ROW is jq's; the key is id.
changes() {
	local each op seq row program=empty
	for each; do
		read -r op seq row <<<"$each"
		printf -v program '%s, (%s) + {_op: {u: "upsert", d: "delete", t: "truncate"}.%s, _seq: "%016X"}' \
			"$program" "${row:-null}" "$op" "$seq"
	done
	jq -nc "$program" | json-decode --typed
}

# apply TABLE CHANGE...: with the options in $with.
apply() {
	# shellcheck disable=SC2086
	changes "${@:2}" | put --no-ledger --key id ${with:-} "$1"
}

# mirrored TABLE [JQ]: its rows in order, without our columns.
mirrored() {
	show "$1" | jq -c "${2:-del(._seq, ._carried, ._source_ts)}" | sort
}

# files_of TABLE: for each file, "data" or "position", and its rows.
files_of() {
	show --files "$1" | jq -r '"\(.content | split(" ")[0]) \(.rows)"' | sort
}
