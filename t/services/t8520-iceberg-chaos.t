#!/usr/bin/env bash
# Exactly once under faults, from real Kafka into Iceberg's own REST servlet and into a directory.
# The long run, with Spark as the other engine:
# CHAOS_SPARK=1 CHAOS_RECORDS=300000 CHAOS_FAULTS=200 prove -v t/services/t8520-iceberg-chaos.t
. "$(dirname "$0")/../lib/services.sh"
use_service kafka iceberg ${CHAOS_SPARK:+spark}
use_python

# chaos OPTION...
chaos() {
	local topic=lake$SRANDOM
	"$PYTHON" "$T/chaos/lake.py" --topic $topic --seed "${CHAOS_SEED:-1}" --records "${CHAOS_RECORDS:-10000}" \
		--faults "${CHAOS_FAULTS:-20}" ${CHAOS_SPARK:+--spark "$SPARK_PYTHON $T/chaos/spark_upkeep.py"} "$@" >result ||
		{ cat result && grep -v '^{' $topic.log | tail -n 20 && return 1; }
}

test_expect_success 'in the catalog, nothing is lost or doubled' '
	start_standin gateway iceberg_catalog.py --upstream "$ICEBERG_CATALOG"
	chaos --gateway "$(<gateway.url)"
	jq -e ".[\"compactor runs\"] > 0 and .[\"lost answers\"] > 0 and .[\"foreign expiries\"] > 0" result
'
sed 's/^/# /' result

test_expect_success 'nor in a directory' '
	chaos
	jq -e ".[\"compactor runs\"] > 0 and .[\"foreign expiries\"] > 0" result
'
sed 's/^/# /' result

test_expect_success 'a mirror in the catalog ends with the newest row of each key' '
	start_standin gateway iceberg_catalog.py --upstream "$ICEBERG_CATALOG"
	chaos --mirror --gateway "$(<gateway.url)"
	jq -e ".[\"compactor runs\"] > 0 and .[\"lost answers\"] > 0 and .[\"foreign expiries\"] > 0" result
'
sed 's/^/# /' result

test_expect_success 'the same check finds doubles without the accounts' '
	CHAOS_SPARK= test_expect_code 1 chaos --no-ledger --faults 1 --records 100
	jq -e ".doubled > 0" result
'

test_done
