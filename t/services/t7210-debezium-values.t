#!/usr/bin/env bash
# Every type of real PostgreSQL and MySQL, with its oddest values, through real Debezium in each mode.
. "$(dirname "$0")/../lib/services.sh"

use_private_service postgres
use_private_service mysql
# shellcheck source=t/lib/debezium.sh
. "$T/lib/debezium.sh"
# shellcheck source=t/lib/write_standin.sh
. "$T/lib/write_standin.sh"
use_avro_converter
use_write_standin
export WAIT_SECONDS=240
prefix=$(unique_name values)

# oracle COMMAND pg_...|my_... [OPERAND...]
oracle() {
	"$PYTHON" "$T/oracles/source_values.py" "$1" "$T/services/values/$(database "$2").txt" "${@:3}"
}

database() {
	case $1 in pg*) echo postgres ;; *) echo mysql ;; esac
}

# connector NAME [PROPERTY=VALUE...]: as the manual recommends, but for these. Its one topic is PREFIX-NAME.
connector() {
	local settings
	mapfile -t settings < <(recommended_settings "$(database "$1")")
	"$(database "$1")_connector" "$1" "$prefix-$1" "${settings[@]}" topic.creation.default.partitions=1 \
		transforms=one transforms.one.type=org.apache.kafka.connect.transforms.RegexRouter \
		'transforms.one.regex=([^.]*)[.].*' 'transforms.one.replacement=$1' "${@:2}"
}

# fetch NAME PATTERN: waits for a record that matches, and saves the events to NAME and their changes to NAME.typed.
fetch() {
	has_record() {
		sleep 0.3
		kconsume -t "$prefix-$1" -e -q 2>/dev/null >"$1" || return
		case $1 in
		*avro*) avro-decode --strict --key --typed "$1" | cdc-unwrap --strict ;;
		*) cdc-unwrap --strict --typed "$1" ;;
		esac >"$1.all" 2>"$1.err" && grep -q "$2" "$1.all"
	}
	wait_until has_record "$@"
	grep -E '"table":"[a-z]*\.(early|late)"' "$1.all" >"$1.typed"
}

connector pg
connector pg_avro "${AVRO_CONVERTER[@]}"
connector pg_default column.propagate.source.type=none decimal.handling.mode=precise interval.handling.mode=numeric
connector pg_iso time.precision.mode=isostring binary.handling.mode=hex hstore.handling.mode=map
connector pg_connect time.precision.mode=connect decimal.handling.mode=double
connector pg_nanos time.precision.mode=nanoseconds
connector pg_micros time.precision.mode=microseconds
connector pg_mixed time.precision.mode=adaptive_time_microseconds
connector pg_parts time.precision.mode=structured
connector my
connector my_avro "${AVRO_CONVERTER[@]}" table.include.list=shop.late
connector my_parts time.precision.mode=structured decimal.handling.mode=precise bigint.unsigned.handling.mode=precise
connector my_default column.propagate.source.type=none decimal.handling.mode=precise enable.time.adjuster=true
connector my_iso time.precision.mode=isostring
connector my_connect time.precision.mode=connect
connector my_micros time.precision.mode=microseconds
connector my_nanos time.precision.mode=nanoseconds
# shellcheck disable=SC2034
PG=(pg pg_avro pg_default pg_iso pg_connect pg_nanos pg_micros pg_mixed pg_parts)
# shellcheck disable=SC2034
MY=(my my_avro my_default my_iso my_connect my_micros my_nanos my_parts)

# shellcheck disable=SC2034
large=(text bytea jsonb hstore numeric "text[]" "integer[]" "date[]" "uuid[]" "float8[]" "smallint[]" "inet[]" "mood[]" varbit)

test_expect_success 'Debezium sends each value in a snapshot, and again from the log' '
	postgres_run <<-END
		CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree;
		CREATE TYPE mood AS ENUM (\$\$sad\$\$, \$\$happy\$\$); CREATE DOMAIN positive AS numeric(6, 2);
		$(oracle create pg early) $(oracle insert pg early 0)
	END
	lax="SET sql_mode = \"\"; USE shop;"
	mysql_run "CREATE DATABASE shop; $lax $(oracle create my early) $(oracle insert my early 0)"
	start_connect pg*.properties my*.properties
	for name in "${PG[@]}"; do fetch $name "\"id\":9,"; done
	oracle insert pg early 100 | postgres_run
	{
		echo "CREATE TABLE large (id int PRIMARY KEY $(for type in "${large[@]}"; do echo ", a_${type/[][]]/s} $type STORAGE EXTERNAL"; done));"
		cat <<-"END"
			INSERT INTO large SELECT 1, t, t::bytea, to_jsonb(t), hstore(t, t), t::numeric, ARRAY[t], array_fill(1, n),
				array_fill(current_date, n), array_fill(gen_random_uuid(), n), array_fill(0.5, n), array_fill(1, ARRAY[2000])::int2[],
				array_fill($$::1$$::inet, n), array_fill($$sad$$::mood, n), repeat($$1$$, 20000)::varbit
				FROM repeat($$7$$, 9000) t, (SELECT ARRAY[1000] n) n;
			UPDATE large SET id = 1;
			ALTER TABLE large REPLICA IDENTITY FULL;
			UPDATE large SET id = 1;
			INSERT INTO large (id) VALUES (999);
		END
	} | postgres_run
	for name in "${PG[@]}"; do fetch $name "\"id\":999,"; done
	all_read_the_log() { [ "$(grep -c "Connected to binlog" connect.log)" = ${#MY[@]} ]; }
	wait_until all_read_the_log
	mysql_run "$lax $(oracle create my late) $(oracle insert my late 100)"
	for name in "${MY[@]}"; do fetch $name "\"id\":105,"; done
	stop_connect KILL
'

test_expect_success 'with the recommended settings, each column has its type and each row its values' '
	for name in pg my my_avro; do
		oracle types $name <$name.typed | test_lines
		oracle values $name <$name.typed | test_lines
	done
	oracle types pg_avro <pg_avro.typed | test_lines
	oracle values pg_avro <pg_avro.typed | test_lines "text default '\''x'\'' NULL: x"
'

test_expect_success 'a snapshot and the log give one shape, and so do both converters' '
	jq -r ._pipe.shape pg.typed pg_avro.typed | sort -u | wc -l | test_lines 1
	jq -r ._pipe.shape my.typed my_avro.typed | sort -u | wc -l | test_lines 1
'

test_expect_success 'other modes differ only as the manual says' '
	for name in "${PG[@]:2}" "${MY[@]:2}"; do
		{ oracle types $name <$name.typed && oracle values $name <$name.typed; } | sed "s/^/$name: /"
	done >actual
	grep -v "^#" "$T/services/values/differences.txt" >stated
	while read -r pattern; do
		test_grep "^$pattern$" actual
		grep -Evx -- "$pattern" actual >rest || :
		mv rest actual
	done <stated
	test_lines <actual
'

test_expect_success 'in every mode every row lands in Parquet with its values, and in a table made for it' '
	for name in "${PG[@]}" "${MY[@]}"; do
		gcs-put --strict --format parquet $name.parquet $name.typed
		gcs-cat $name.parquet | oracle values $name | cut -d : -f 1 >actual
		oracle values $name <$name.typed | cut -d : -f 1 | test_cmp - actual
		bq-write --strict --create "$name.{_pipe.table}" $name.typed
	done
	standin_rows pg.public_early | wc -l | test_lines "$(wc -l <pg.typed)"
	standin_rows my.shop_late | jq -r "select(.id == 103).c23" | test_lines "0-0 0 -838:59:59"
'

test_expect_success 'without --typed no row is lost either' '
	for name in "${PG[@]}" "${MY[@]}"; do
		case $name in *avro*) avro-decode --strict --key $name ;; *) cat $name ;; esac | cdc-unwrap --strict >$name.plain
		wc -l <$name.plain | test_lines "$(wc -l <$name.all)"
	done
'

test_expect_success 'large values are unchanged or warned of, and all there under REPLICA IDENTITY FULL' '
	for changes in pg.all pg_avro.all pg.plain pg_avro.plain; do
		jq -c "select(._pipe.table == \"public.large\" and .id == 1) | del(._pipe, ._seq)" $changes >rows
		sed -n 2p rows | jq -r "._unchanged[]" | test_lines a_{text,bytea,jsonb,hstore,numeric,texts,integers,dates,uuids}
		sed -n 3p rows | test_lines "$(sed -n 1p rows)"
	done
	sed -nE "s/.*column (.*) of .large. is null in an update.*REPLICA IDENTITY.*/\1/p" pg.err |
		test_lines a_{float8s,smallints,inets,moods,varbit}
	test_grep "column a_float8s of .large. is null in an update.*REPLICA IDENTITY" pg_avro.err
'

test_done
