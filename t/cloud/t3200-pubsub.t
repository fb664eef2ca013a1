#!/usr/bin/env bash
# Dead letters by way of a topic that is for this test alone, and its subscription of the same name.
# shellcheck disable=SC2034
NEEDS=MILLRACE_CLOUD_PUBSUB
. "$(dirname "$0")/account.sh"
place=pubsub:$MILLRACE_CLOUD_PUBSUB

test_asking 'a subscription without letters is found empty' '
	began=$(date +%s%3N)
	dlq-retry "$place" >left
	answer "finding it empty took $(($(date +%s%3N) - began)) ms"
	test_lines <left
	touch was-empty
'

# It acknowledges what it reads, which must not be somebody's real letters.
test_expect_success 'one replay gets every letter, though a pull may come back empty' '
	test -f was-empty
	seq 50 | jq -c "{_pipe: {topic: \"t\", partition: 0, offset: ., error: {stage: \"test\", message: \"as planned\"}}, n: .}" |
		dlq-put "$place"
	dlq-retry "$place" --into "cat >>replayed"
	jq .n replayed | sort -nu | test_cmp <(seq 50) -
'

test_done
