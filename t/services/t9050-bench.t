#!/usr/bin/env bash
# The benchmark's harness, at a size where its figures mean nothing.
. "$(dirname "$0")/../lib/services.sh"
use_python

bench() {
	PYTHONPATH=$ROOT/scripts PYTHONDONTWRITEBYTECODE=1 "$PYTHON" -m benchmarks --size 15 --rounds 1 "$@"
}

# spoil_field_edit SCRIPT...: from now on, the Nth field-edit's output goes through the Nth sed script.
spoil_field_edit() {
	cd "$(mktemp -d "$TRASH/test.XXXX")" || return
	mkdir spoiled
	printf '%s\n' "$@" >spoiled/scripts
	cat >spoiled/field-edit <<-END
		#!/bin/sh
		script=\$(head -n 1 "$PWD/spoiled/scripts")
		sed -i 1d "$PWD/spoiled/scripts"
		"$(command -v field-edit)" "\$@" | sed "\$script"
	END
	chmod +x spoiled/field-edit
	PATH=$PWD/spoiled:$PATH
}

export change_one_value='2s/"is_subscriber":true/"is_subscriber":false/'

test_expect_success 'a filter that gives one other value gets no figure' '
	spoil_field_edit "$change_one_value"
	test_expect_code 1 bench field-edit >out 2>err
	test_grep "field-edit: [0-9]* rows of jq differ" err
	test_expect_code 1 grep ratio out
'

test_expect_success 'nor does a pipeline that changes a value or loses a record, but the next job does' '
	spoil_field_edit "$change_one_value" "" "\$d"
	test_expect_code 1 bench to-parquet to-parquet to-parquet >out 2>err
	test_lines <err \
		"bench: to-parquet: 30 rows of pyarrow, rows differ from 30 of millrace" \
		"bench: to-parquet: millrace stored 149 of 150 records"
	grep -c "^millrace  *150 " out | test_lines 1
	grep -Ec "^pyarrow, .* 10 (met|MISSED)$" out | test_lines 2
'

test_expect_success 'a ratio is per record, and a goal that it misses says so' '
	PYTHONPATH=$ROOT/scripts PYTHONDONTWRITEBYTECODE=1 "$PYTHON" - >out <<-"END"
		from benchmarks.measure import Cost
		from benchmarks.report import Entry, print_table

		def entry(name, records, seconds, **goal):
		    return Entry(name, records, None, costs=[Cost(seconds, 0, 2**20)], **goal)

		print_table("", entry("a", 1000, 1), entry("b", 100, 0.5, at_least=6), entry("c", 2000, 3, at_most=2))
	END
	tail -n 2 out | tr -s " " | test_lines "b 100 200 1 5.00 (5.00-5.00) 6 MISSED" "c 2,000 700 1 1.50 (1.50-1.50) <2 met"
'

test_expect_success 'a stage that has ended still counts for memory, and one that is run again counts once' '
	ln -s "$PYTHON" first
	ln -s "$PYTHON" second
	PYTHONPATH=$ROOT/scripts PYTHONDONTWRITEBYTECODE=1 "$PYTHON" - <<-"END" | test_lines 2
		import os, subprocess
		from benchmarks.measure import MemoryWatch

		watch = MemoryWatch([os.getpid()])
		for name in ("first", "second", "first"):
		    stage = "import sys; held = bytes([1]) * (100 << 20); print(flush=True); sys.stdin.read()"
		    with subprocess.Popen([f"./{name}", "-S", "-c", stage], stdin=-1, stdout=-1) as process:
		        process.stdout.readline()
		        watch.look()
		print(watch.finish() // (100 << 20))
	END
'

test_done
