#!/usr/bin/env bash
# What a service asks of the cloud only once. Kafka is kmock, and every other server a stand-in.
. "$(dirname "$0")/lib/test.sh"
. "$T/lib/stores.sh"
. "$T/lib/tokens.sh"
. "$T/lib/kafka.sh"

use_gcs_standin --token 'account-[0-9]+'
use_s3_standin --page 10
use_token_standins
service_account key.pem "$tokens" >account.json
export GOOGLE_APPLICATION_CREDENTIALS=$PWD/account.json

test_expect_success 'no batch of a service asks for a token or probes a store but the first' '
	start_kmock -t logs
	seq 3 | jq -c "{n: .}" | kproduce -t logs
	export AWS_CONFIG_FILE=$PWD/config
	printf "[default]\ncredential_process = ./helper\n" >config
	make_helper "$(date -d +1hour +%FT%TZ)"
	set_faults tokens
	kconsume -G g -t logs -e --max-records 1 --into "dlq-put s3://b/dead | gcs-put gs://b/kept &&
		gcs-cat --allow-empty s3://b/dead/ && echo >>batches"
	wc -l <batches | test_lines 3
	calls tokens | test_lines /token
	wc -l <helper.runs | test_lines 1
	gcs-ledger log gs://b/kept | wc -l | test_lines 3
	requests_to gcs | grep -c "DELETE.*probe" | test_lines 1
'

test_done
