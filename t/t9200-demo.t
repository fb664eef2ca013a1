#!/bin/bash
# scripts/demo does what it says.
. "$(dirname "$0")/lib/test.sh"

export MILLRACE_BIN=${MILLRACE_BIN:-$ROOT/bin}

test_expect_success 'the demo stores each wanted log once, under its type and day, old schema and new' '
	"$ROOT/scripts/demo" "my demo" >shown
	gcs-cat --path-keys type,ymd "my demo/bucket" | jq -r "\"\(.type) \(.ymd) \(.timestamp[11:]) \(.create_car.seats)\"" | test_lines \
		"CREATE_CAR 2024-12-31 23:10:00Z null" \
		"CREATE_CAR 2024-12-31 23:59:59.999Z null" \
		"CREATE_CAR 2025-01-01 00:00:00Z null" \
		"CREATE_CAR 2025-01-01 00:30:00Z 7" \
		"DELETE_CAR 2025-01-01 00:20:00Z null" \
		"WASH_CAR 2025-01-01 00:40:00Z null"
'

test_expect_success 'it makes an Iceberg table of each type, by day' '
	ls "my demo/lake" | test_lines CREATE_CAR DELETE_CAR WASH_CAR
	iceberg-cat --files "my demo/lake/CREATE_CAR" | jq -r "\"\(.partition[]) \(.rows)\"" |
		test_lines "2024-12-31 2" "2025-01-01 2"
'

test_expect_success 'it shows the mirror after the update and the delete' '
	grep "^{\"id\":" shown | jq -c "[.id, .state]" | sort | test_lines "[1,\"rented\"]" "[3,\"free\"]"
'

test_expect_success 'it shows the rows and the one dead letter' '
	test_grep "\"name\":\"소나타\"" shown
	grep -c "\"stage\":\"pb-decode\"" shown | test_lines 1
'

test_expect_success 'it leaves an existing directory alone' '
	test_expect_code 1 "$ROOT/scripts/demo" "my demo" 2>errors
	test_grep "exists already" errors
'

test_done
