#!/usr/bin/env bash
# Each record is in its table once: through repeats, races, lost answers, expiry and rollbacks.
. "$(dirname "$0")/lib/test.sh"
# shellcheck source=lib/iceberg.sh
. "$T/lib/iceberg.sh"

test_expect_success 'a run may be repeated, and another account stores the records again' '
	numbers 0 5 | put --max-records 2 again
	numbers 3 8 | put again 2>err
	test_grep "skipped 3 records" err
	holds again 0 8
	numbers 0 0 | put --ledger other again
	show again | wc -l | test_lines 10
'

test_expect_success 'writers that race for a new table, its schema and its head all land' '
	for p in 0 1 2 3; do
		numbers $((p * 10)) $((p * 10 + 9)) "._pipe.partition = $p | .[\"c\\(.n % 7)\"] = 1" | put --max-records 2 race &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	holds race 0 39
'

test_expect_success 'a writer whose records another has stored meanwhile exits 75' '
	numbers 0 0 | put overtaken
	start_put overtaken
	numbers 1 3 | feed
	numbers 1 2 | put overtaken
	finish 75
	numbers 1 3 | put overtaken
	holds overtaken 0 3
'

test_expect_success 'so does one whose column has become another' '
	numbers 0 0 | put altered
	start_put altered
	numbers 1 1 ".x = 1" | feed
	put_lines altered "{\"x\":\"text\"}"
	sleep 1
	finish 75
	test_grep "changed its schema meanwhile" writer.err
	start_put altered
	numbers 1 1 ".a.b = 1" | feed
	put_lines altered "{\"a.b\":1}"
	finish 75
'

test_expect_success 'records out of order take back what their run had claimed' '
	{ numbers 0 4 "select(.n % 4 == 0)" && numbers 2 2; } | test_expect_code 1 put --max-records 2 unsorted
	numbers 0 4 | put unsorted
	holds unsorted 0 4
	{ numbers 0 5 "select(.n % 4 < 2) | .k = .n % 2" && numbers 2 2 ".k = 0"; } |
		test_expect_code 1 put --max-records 4 "shuffled/{k}"
	numbers 0 5 ".k = .n % 2" | put "shuffled/{k}"
	{ show shuffled/0 && show shuffled/1; } | jq .n | test_lines 0 4 2 1 5 3
'

test_expect_success 'a table to which the sorted run adds nothing goes on after it' '
	{ numbers 0 5 "select(.n % 4 < 2) | .k = .n % 2" && numbers 2 2 ".k = 0"; } |
		test_expect_code 1 put --max-records 4 "resorted/{k}"
	numbers 0 5 ".k = if .n % 4 == 1 then 1 else 0 end" | put "resorted/{k}"
	numbers 6 6 ".k = 1" | put "resorted/{k}"
	show resorted/1 | jq .n | test_lines 1 5 6
'

test_expect_success 'the accounts outlive the commits and the expiry of another engine' '
	numbers 0 3 | put --max-records 2 expired
	edit_metadata expired "add(); add()"
	edit_metadata expired "del s[:-1]; del s[0][\"parent-snapshot-id\"]"
	numbers 0 4 | put expired 2>err
	test_no_grep "roll" err
	holds expired 0 4
	edit_metadata expired "add(); add(); del s[:-1]; m[\"metadata-log\"] = []"
	numbers 0 5 | put expired 2>err
	test_grep "have expired; if one was a rollback" err
	holds expired 0 5
'

test_expect_success 'after a rollback a run that passes over its records fails, and one that reads them mends it' '
	numbers 0 5 | put --max-records 2 rolled
	edit_metadata rolled "head(0); add()"
	numbers 6 7 | test_expect_code 1 put rolled 2>err
	test_grep "undone offsets of t:0 from 2 on, and this run began at 6.*--ledger .default" err
	compact rolled --keep-snapshots 1
	numbers 6 7 | test_expect_code 1 put rolled
	numbers 2 7 | put --max-records 3 rolled
	holds rolled 0 7
'

test_expect_success '--accept-rollback does without them, and they can still be read later' '
	numbers 0 3 | put --max-records 2 accepted
	edit_metadata accepted "head(0)"
	numbers 4 4 | put --accept-rollback accepted
	numbers 5 5 | put accepted
	show accepted | jq .n | test_lines 0 1 4 5
	numbers 0 5 | put accepted
	holds accepted 0 5
'

test_expect_success 'a rollback that is taken back doubles nothing, and a replaced table starts anew' '
	numbers 0 5 | put --max-records 2 forth
	edit_metadata forth "head(0)"
	numbers 2 3 | put forth
	edit_metadata forth "head(2)"
	numbers 0 6 | put forth
	holds forth 0 6
	edit_metadata forth "m[\"refs\"] = {}; m[\"current-snapshot-id\"] = -1"
	numbers 7 7 | test_expect_code 1 put forth
	numbers 0 7 | put forth
	holds forth 0 7
'

test_expect_success 'a rollback whose extent has expired, or a lost property, stops the run' '
	for edit in "head(0); del s[1:]; m[\"metadata-log\"] = []" "del m[\"properties\"][\"millrace.accounts\"]"; do
		rm -rf unknown
		numbers 0 3 | put --max-records 2 unknown
		edit_metadata unknown "$edit"
		numbers 0 4 | test_expect_code 1 put unknown 2>err
		test_grep "give iceberg-put --accept-rollback once" err
		numbers 4 4 | put --accept-rollback unknown
		numbers 0 5 | put unknown
		show unknown | jq .n | sort | uniq -d | test_lines
	done
'

test_expect_success 'a stale hint, or none, hides no commit' '
	numbers 0 3 | put --max-records 1 hinted
	echo 2 >hinted/metadata/version-hint.text
	numbers 0 4 | put hinted
	rm hinted/metadata/version-hint.text
	numbers 0 5 | put hinted
	holds hinted 0 5
	test_cmp <(printf 7) hinted/metadata/version-hint.text
'

test_expect_success 'a writer that stalls until its version has been deleted does not take it for a commit' '
	use_s3_standin
	numbers 0 0 | put --table-property write.metadata.previous-versions-max=1 s3://bucket/stalled
	set_faults s3 "{\"method\":\"PUT\",\"match\":\"v3.metadata\",\"do\":429}"
	numbers 1 1 | iceberg-put s3://bucket/stalled >/dev/null &
	wait_until was_requested s3 v3.metadata.json.,.fault.:.429
	kill -STOP $!
	set_faults s3
	numbers 2 5 "._pipe.partition = 1" | put --max-records 1 s3://bucket/stalled
	kill -CONT $!
	wait $!
	holds s3://bucket/stalled 0 5
'

test_expect_success 'a commit whose answer is lost, or that lands late, is known again without a ledger' '
	use_catalog_standin
	put_lines ns.late "{\"n\":0}"
	n=0
	for fault in late-503 lose-reply hold 429; do
		set_faults catalog "{\"method\":\"POST\",\"nth\":1,\"do\":\"$fault\"}"
		put_lines ns.late "{\"n\":$((n += 1))}"
	done
	holds ns.late 0 4
'

test_expect_success 'a batch over several tables that fails halfway is safe to repeat' '
	use_catalog_standin
	numbers 0 8 ".k = .n % 3" >batch
	set_faults catalog "{\"method\":\"POST\",\"match\":\"tables/t1\",\"do\":503}"
	MILLRACE_RETRY=0 test_expect_code 75 put "ns.t{k}" batch
	set_faults catalog
	{ show ns.t0 && show ns.t1 && show ns.t2; } | jq .n | test_lines 0 3 6 2 5 8
	put "ns.t{k}" batch
	{ show ns.t0 && show ns.t1 && show ns.t2; } | jq .n | test_lines 0 3 6 1 4 7 2 5 8
'

test_expect_success 'under kconsume --into, a table that misses batches has no holes, and a rollback stops the service' '
	cat >service <<-"EOT"
		seq 0 11 | jq -c "{n: ., k: (. / 2 | floor % 3)}" | kproduce -t t
		land="json-decode --typed | iceberg-put \"into/{k}\""
		kconsume -q -G g -t t -e --max-records 2 --into "$land"
		iceberg-cat --describe into/1 | jq -c ".accounts.g[].stored" >stored
		"$PYTHON" "$T/lib/edit_metadata.py" into/1 "head(0)"
		seq 12 12 | jq -c "{n: ., k: 1}" | kproduce -t t
		! kconsume -q -G g -t t -e --into "$land" 2>err || exit
		kconsume -q -t t -o 8 -c 3 | json-decode --typed | iceberg-put --ledger g "into/{k}"
		kconsume -q -G g -t t -e --into "$land"
	EOT
	kmock -t t:1 -- bash -e -o pipefail service
	test_lines "[[2,9]]" <stored
	test_grep "undone offsets of t:0 from 8 on.*--ledger .g" err
	show into/1 | jq .n | test_lines 2 3 8 9 12
'

test_expect_success 'a strict batch that is cut claims the offsets of the other tables, but none without a record' '
	seq 0 11 | jq -c "{n: ., k: (. % 2)}" >woven.json
	cat >service <<-\END
		kproduce -t t woven.json
		kconsume -q -G g -t t -e --into "json-decode --typed | field-edit --where \"n != 5\" |
			iceberg-put --strict --max-records 8 woven/{k} >/dev/null"
	END
	kmock -t t:1 -- bash -e service
	show --snapshots woven/0 | jq -cs ".[0].summary[\"millrace.offsets\"] | fromjson[][]" | test_lines "[[0,4],[6,8]]"
	show woven/0 | jq .n | xargs | test_lines "0 2 4 6 8 10"
'

test_done
