#!/usr/bin/env bash
# An option that is repeated adds up, or the user is told that only its last value counts.
. "$(dirname "$0")/lib/test.sh"

# Two values that differ, for an option whose --help shows this argument.
samples() {
	case $1 in
	N | WHERE) echo 1 2 ;;
	SIZE) echo 1M 2M ;;
	DURATION | TIME) echo 1h 2h ;;
	[a-z]*\|*) echo "$1" | cut -d '|' -f 1,2 | tr '|' ' ' ;;
	*=*) echo a=1 b=2 ;;
	*) echo a b ;;
	esac
}

# adds_up TOOL OPTION ARGUMENT. Two lists of brokers may be two clusters.
adds_up() {
	case "$1 --$2 $3" in
	*--brokers\ *) false ;;
	*,... | *=*) ;;
	*--keep-file\ * | *--proto-path\ * | *--import\ * | klag\ --group\ *) ;;
	gcs-compact\ --under\ * | *-compact\ --values\ * | dlq-retry\ --message\ *) ;;
	field-edit\ --where\ * | field-edit\ --explode\ * | field-edit\ --jq\ * | field-edit\ --edits\ *) ;;
	field-edit\ --table\ * | dlq-retry\ --table\ *) ;;
	klag\ --topic\ * | kgroup\ --topic\ * | kconsume\ --topic\ * | kconsume\ --key\ * | kmock\ --topic\ *) ;;
	*) false ;;
	esac
}

# told TOOL ARG...: what the tool says of its options. --version ends it before it does any work.
told() {
	{ "$@" --version >/dev/null; } 2>&1
}

for source in "$ROOT"/cmd/*.c; do
	tool=$(basename "$source" .c)
	test_expect_success "$tool drops no value of an option in silence" '
		$tool --help | sed -nE "s/^  (-., |    )--([a-z0-9-]+) ([^ ]+).*/\2 \3/p" >options
		while read -r option argument; do
			read -r first second < <(samples "$argument")
			told $tool --$option "$first" --$option "$second" >said
			if adds_up $tool $option "$argument"; then
				test_lines <said
			else
				test_grep "^$tool: .*--$option.* is given more than once, and only the last counts$" said
			fi
		done <options
	'
done

test_expect_success 'the last value still counts, and the exit status is as without the first' '
	echo "{\"a\":\"x\",\"b\":\"y\"}" | log-classify --by a --by b --keep y 2>err | wc -l | test_lines 1
	test_lines "log-classify: --by is given more than once, and only the last counts" <err
	echo oops | log-classify --strict --max-dead 1 2>err
	test_grep "--max-dead or --strict is given more than once" err
'

test_expect_success 'options that set the same thing are told, and those that go together are not' '
	told kconsume -o beginning --since 2h | test_grep "the start .* more than once" -
	told kconsume -o e@5 --until 2h | test_grep "the end .* more than once" -
	told kconsume -o s@1 -o e@5 -G same -G same | test_lines
'

test_expect_success 'a name that gets a second value is told, and the values are not shown' '
	told kconsume -X sasl.password=one -X a=1 -X sasl.password=two |
		test_lines "kconsume: --property sasl.password is given more than once, and only the last counts"
	told kconsume -X sasl.mechanisms=PLAIN -X sasl.mechanism=GSSAPI | test_grep "sasl.mechanism is given" -
	told bq-run --label a=1 --label a=2 | test_grep "--label a is given" -
	told schema-registry --reference a:x=s --reference a:y=s --reference a:x=t | cut -d " " -f 3 | test_lines a:x
'

test_expect_success 'of a parameter that is given twice, BigQuery gets the last' '
	start_standin bigquery bigquery_jobs.py
	echo {} | BIGQUERY_EMULATOR_HOST=$(cat bigquery.url) bq-run --project test -p a:INT64=1 -p b=2 -p a=3 2>err
	test_grep "--param a is given more than once" err
	curl -fsS "$(cat bigquery.url)/_jobs" | jq -r ".. | .queryParameters? // empty | .[] | .name + .parameterValue.value" |
		test_lines b2 a3
'

test_expect_success 'bq-table-sql serves the types of all its keep-files' '
	echo A >a.txt
	echo B >b.txt
	echo "[{\"name\":\"n\",\"type\":\"INT64\"}]" >schema.json
	bq-table-sql logs --from gs://b --keep-file a.txt --keep-file b.txt --schema schema.json |
		grep -o "type=[AB]" | uniq | test_lines type=A type=B
'

test_done
