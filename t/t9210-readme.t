#!/usr/bin/env bash
# The README's two services, as it spells them. Kafka is kmock, and the other servers are stand-ins.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/kafka.sh"
. "$T/lib/iceberg.sh"

use_gcs_standin
# shellcheck disable=SC2119
use_catalog_standin
start_kmock -t logs -t shop.public.cars
mkdir registry
printf secret >key
echo 'syntax = "proto3"; import "google/protobuf/timestamp.proto";
message Log { string type = 1; google.protobuf.Timestamp timestamp = 2; User user = 3; }
message User { string email = 1; }' >registry/1.proto

sed -n '/^export KAFKA_BROKERS/,/^```/{/^```/d;p}' "$ROOT/README.md" |
	sed "s,kafka:9092,$KAFKA_BROKERS,; s,http://registry:8081,$PWD/registry,; s,http://catalog:8181,$(<catalog.url)," >shown

test_expect_success 'both store what their topics hold' '
	echo "{\"type\":\"A\",\"timestamp\":\"2025-01-01T00:00:00Z\",\"user\":{\"email\":\"a@b\"}}" |
		pb-encode -r registry --id 1 -m Log | kproduce -t logs
	kproduce -t shop.public.cars "$ROOT/scripts/sample/cars.ndjson"
	echo garbage | kproduce -t shop.public.cars
	# Side by side, and only to the end of the topics.
	kconsume() {
		command kconsume -e "$@" &
		services+=($!)
	}
	. ./shown
	wait "${services[0]}"
	wait "${services[1]}"
'

test_expect_success 'the log is under its type and day, with its email hashed' '
	gcs-cat gs://log/type=A/ymd=2025-01-01/ | jq -r .user.email |
		test_lines "$(printf a@b | openssl dgst -sha256 -hmac secret -r | cut -d " " -f 1)"
'

test_expect_success 'the table mirrors the source, and a bad message has not stopped the service' '
	mirrored shop.public_cars "[.id, .state]" | test_lines "[1,\"rented\"]" "[3,\"free\"]"
	gcs-cat gs://dead/_dead/ | jq -r ._pipe.value | test_lines garbage
'

test_done
