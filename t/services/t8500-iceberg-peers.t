#!/usr/bin/env bash
# Iceberg's Java library, PyIceberg and ClickHouse share tables with us, in Iceberg's own REST servlet
# and in directories. The long run: ICEBERG_TABLES=100 prove -v t/services/t8500-iceberg-peers.t
. "$(dirname "$0")/../lib/services.sh"
# shellcheck source=../lib/iceberg.sh
. "$T/lib/iceberg.sh"
use_service iceberg gcs s3
use_python iceberg
catalog=(--catalog "$ICEBERG_CATALOG")
export space=n$SRANDOM

# java VERB TABLE [JSON]: see iceberg/Peer.java.
java() {
	curl -sS --fail-with-body "$ICEBERG_CATALOG/peer/$1" -d "{\"table\":\"$2\",\"with\":${3:-null}}"
}

# both_hold TABLE N...: as Java reads it, and as we do.
both_hold() {
	java rows "$1" | jq ".[].n" | sort -n | test_lines "${@:2}"
	show "$1" | jq .n | sort -n | test_lines "${@:2}"
}

for maker in own foreign; do
	test_expect_success "all read random $maker tables to the expected rows, whole and filtered" '
		"$PYTHON" "$T/oracles/iceberg_peers.py" $maker 1 "${ICEBERG_TABLES:-4}" | tee seen
		jq -e ".merged and .[\"filtered scans by ClickHouse\"]" seen
	'
	sed 's/^/# /' seen
done

test_expect_success 'all read a mirror to the rows of the model, after each batch of a random history' '
	BATCHES=5 "$PYTHON" "$T/sql/iceberg_histories.py" Java,PyIceberg,ClickHouse
'

test_expect_success 'position deletes are applied, and compaction takes them away' '
	t=$space.deletes
	numbers 0 6 ".k = .n % 2" | put --max-records 6 --partition-by k $t
	java delete-position $t 0
	java delete-position $t 2
	both_hold $t 2 3
	compact $t | jq -c "[.merged, .into, .delete_files]" | test_lines "[3,2,6]"
	show --files $t | jq -r .content | test_lines data data
	both_hold $t 2 3
'

# meanwhile TABLE STATUS COMMAND...: runs that while a compaction waits to commit.
meanwhile() {
	start_standin gate iceberg_catalog.py --upstream "$ICEBERG_CATALOG"
	set_faults gate '{"method":"POST","do":429}'
	iceberg-compact --catalog "$(<gate.url)" --min-files 2 "$1" &
	wait_until was_requested gate .fault.:.429
	"${@:3}"
	set_faults gate
	test_expect_code "$2" wait $!
}

test_expect_success 'a compaction gives way to new position deletes and to another, but not to an append' '
	t=$space.raced
	numbers 0 3 | put --max-records 2 $t
	meanwhile $t 75 java delete-position $t 0
	meanwhile $t 75 compact $t
	numbers 4 4 | put $t
	meanwhile $t 0 java append $t "[{\"n\":5}]"
	both_hold $t 1 3 4 5
'

test_expect_success 'equality deletes outlive a compaction, and iceberg-cat refuses them' '
	t=$space.equal
	numbers 0 3 | put --max-records 2 $t
	meanwhile $t 0 java delete-equal $t "{\"n\":1}"
	numbers 4 5 | put --max-records 1 $t
	compact $t 2>err | jq .merged | test_lines 2
	test_grep "left as it is: equality deletes" err
	java rows $t | jq ".[].n" | sort | test_lines 0 2 3 4 5
	test_expect_code 1 show $t >rows 2>err
	test_grep "equality deletes are not supported" err
	test_lines <rows
'

test_expect_success 'no change is applied beside them' '
	changes "u 1 {n: 0}" | test_expect_code 1 put --no-ledger --key n $space.equal 2>err
	test_grep "$space.equal: .*equality deletes, as in .*parquet" err
'

test_expect_success 'a mirror takes in what Java has deleted, doubled and renamed' '
	t=$space.shared with="--max-deleted 100"
	apply $t "u 1 {id: range(6), n: 0}"
	java delete-position $t 0
	java delete-position $t 1
	java append $t "[{\"id\":2,\"n\":7},{\"id\":2,\"n\":8}]"
	apply $t "u 2 {id: 2, n: 2}" "u 2 {id: 1, n: 1}" "d 2 {id: 3}"
	files_of $t | test_lines "data 2" "data 6" "position 4"
	java rename $t "[\"id\",\"key\"]"
	changes "u 3 {key: 4, n: 4}" | put --no-ledger $t
	both_hold $t 0 1 2 4
'

test_expect_success 'a file of deletes that names several files goes once each has its own' '
	t=$space.several with="--max-deleted 100"
	apply $t "u 1 {id: range(4)} | .n = .id"
	apply $t "u 3 {id: range(4; 8)} | .n = .id"
	java delete-shared $t 0
	java delete-shared $t 1
	both_hold $t 2 3 6 7
	apply $t "u 4 {id: 1, n: 11}" "d 4 {id: 2}"
	files_of $t | test_lines "data 1" "data 4" "data 4" "position 2" "position 3"
	both_hold $t 3 6 7 11
	java delete-shared $t 2
	apply $t "t 2"
	both_hold $t 7 11
	java delete-shared $t 0
	echo 4 | iceberg-compact "${catalog[@]}" --erase n --values /dev/stdin $t | jq .erased | test_lines 0
	files_of $t | test_lines "data 1"
	both_hold $t 7
'

test_expect_success 'iceberg-cat refuses files in Avro, and format 3' '
	t=$space.avro
	numbers 0 0 | put $t
	java append-avro $t "[{\"n\":1}]"
	test_expect_code 1 show $t 2>err
	test_grep "files in AVRO are not supported" err
	java upgrade $t 3
	test_expect_code 1 show $t 2>err
	test_grep "format 3 is not supported" err
'

for where in catalog directory; do
	export t=$space.kept
	[ $where = catalog ] || catalog=() t=$PWD/kept
	test_expect_success "$where: the accounts outlive Java's upkeep, and follow its rollback and cherry-pick" '
		numbers 0 3 | put --max-records 2 $t
		java rewrite-manifests $t
		java append $t "[{\"n\":100}]"
		java expire $t
		numbers 0 7 | put --max-records 2 $t 2>err
		test_no_grep "roll" err
		java set-current $t $(snapshot_id $t 1)
		java cherry-pick $t $(snapshot_id $t 3)
		numbers 8 8 | test_expect_code 1 put $t
		numbers 0 8 | put $t
		both_hold $t {0..8} 100
	'

	test_expect_success "$where: a tag and a branch keep their files through our expiry and sweep" '
		java tag $t "\"v1\""
		numbers 9 9 | put $t
		java branch $t "\"side\""
		numbers 10 49 | put --max-records 1 --keep-snapshots 2 $t
		compact --keep-snapshots 2 $t
		numbers 50 51 | put --max-records 1 --keep-snapshots 2 $t
		compact --keep-snapshots 2 $t | jq -e ".deleted > 40"
		show --snapshot v1 $t | wc -l | test_lines 10
		show --snapshot side $t | wc -l | test_lines 11
		both_hold $t {0..51} 100
	'
done
catalog=(--catalog "$ICEBERG_CATALOG")

test_expect_success 'a table of format 1 with files that have no ids is read, and appended to once it is upgraded' '
	t=$space.old
	"$PYTHON" - $t <<-EOT
		import os, sys, pyarrow, pyarrow.parquet
		from pyiceberg.catalog.rest import RestCatalog
		rows = pyarrow.table({"n": [0], "o": [{"l": [1], "s": "x"}]})
		table = RestCatalog("test", uri=os.environ["ICEBERG_CATALOG"]).create_table(
		    sys.argv[1], rows.schema, properties={"format-version": "1"})
		table.append(rows)
		pyarrow.parquet.write_table(rows.set_column(0, "n", [[1]]), "plain.parquet")
		table.add_files([os.path.abspath("plain.parquet")])
	EOT
	java rename $t "[\"o.s\", \"text\"]"
	show $t | jq -c .o | test_lines "{\"l\":[1],\"text\":\"x\"}"{,}
	numbers 2 2 | test_expect_code 1 put $t
	java upgrade $t 2
	numbers 2 21 | put --max-records 1 $t
	compact $t | jq .merged | test_lines 22
	java rows $t | jq -c ".[].o // empty" | test_lines "{\"l\":[1],\"text\":\"x\"}"{,}
	both_hold $t {0..21}
'

test_expect_success 'the servlet removes the schemas that have begun to weigh' '
	t=$space.wide
	numbers 1 16 "(.n + 1500) as \$last | . + ([range(\$last) | {key: \"c\\(.)\", value: 1}] | from_entries)" |
		put --max-records 1 $t 2>&1 | test_lines
	test "$(stat -c %s "$(show --describe $t | jq -r ".metadata[5:]")")" -lt 1000000
	both_hold $t {1..16}
'

test_expect_success 'tables live in SeaweedFS and the GCS emulator too' '
	catalog=()
	for t in "s3://$(new_s3_bucket lake)" "gs://$(new_gcs_bucket lake)/a/b"; do
		numbers 0 5 | put --max-records 2 --partition-by "bucket(2,n)" $t
		compact --keep-snapshots 2 $t | jq -e ".merged and .deleted"
		numbers 0 6 | put $t
		holds $t 0 6
	done
'

test_expect_success 'the stand-in takes the signature that botocore gives a path with an ARN' '
	use_catalog_standin --login s3tables --warehouse arn:a/b
	use_python
	"$PYTHON" - "$(<catalog.url)/v1/arn%3Aa%2Fb/namespaces/a/tables/b" <<-EOT | test_lines 404
		import sys, requests
		from botocore import auth, awsrequest, credentials
		request = awsrequest.AWSRequest("GET", sys.argv[1])
		auth.SigV4Auth(credentials.Credentials("k", "k-secret"), "s3tables", "eu-west-1").add_auth(request)
		print(requests.get(sys.argv[1], headers=dict(request.headers)).status_code)
	EOT
'

test_done
