#include "kafka/mark.h"

#include <stdlib.h>

#define VERSION_WORD "millrace:1"

void commit_mark_put(partition_entry *commit, const struct commit_mark *mark)
{
	struct buf text = {0};

	buf_printf(&text, VERSION_WORD " from=%lld next=%lld log=%s", (long long)mark->from,
		   (long long)commit->offset, mark->log.text);
	if (mark->untold < commit->offset)
		buf_printf(&text, " untold=%lld", (long long)mark->untold);
	if (mark->last.offset >= 0) {
		buf_add_str(&text, " last=");
		fingerprint_format(&text, mark->last);
	}
	if (mark->note.len)
		buf_printf(&text, " note=%.*s", SLICE_ARG(mark->note));
	commit->metadata_size = text.len;
	commit->metadata = buf_detach(&text); /* the list frees it */
}

/* What follows `name` in the word that starts with it; empty if there is none. */
static struct slice find_word(struct slice words, const char *name)
{
	struct slice word;

	while (words.len && slice_split(&words, ' ', &word))
		if (slice_starts(word, name))
			return slice_without_prefix(word, name);
	return SLICE("");
}

struct commit_mark commit_mark_read(const partition_entry *commit)
{
	struct commit_mark mark = {commit->offset, commit->offset, .last = NO_FINGERPRINT};
	/* Confluent's Python client, as in a script that copies commits, adds a NUL. */
	struct slice words = {commit->metadata,
			      commit->metadata ? strnlen(commit->metadata, commit->metadata_size)
					       : 0};
	struct slice log = find_word(words, "log=");
	struct fingerprint last = fingerprint_parse(find_word(words, "last="));
	int64_t from, next, untold;

	if (!slice_starts(words, VERSION_WORD " ") ||
	    !slice_to_int64(find_word(words, "from="), &from) ||
	    !slice_to_int64(find_word(words, "next="), &next) || next != commit->offset ||
	    from < 0 || from > next)
		return mark;
	mark.from = from;
	if (slice_to_int64(find_word(words, "untold="), &untold) && untold >= from &&
	    untold <= next)
		mark.untold = untold;
	if (log.len < sizeof(mark.log.text))
		memcpy(mark.log.text, log.data, log.len);
	if (last.offset < next)
		mark.last = last;
	mark.note = find_word(words, "note=");
	return mark;
}

bool *commits_of_other_logs(struct kafka_logs *logs, const partition_list *commits)
{
	bool *is_other = xcalloc(commits->cnt + 1, sizeof(bool));
	partition_list *highs = kafka_logs_high_watermarks(logs, commits);
	LIST(struct log_check) checks = {0};

	kafka_logs_refresh(logs, commits);
	for (int i = 0; i < commits->cnt; i++) {
		const partition_entry *commit = &commits->elems[i];
		struct commit_mark mark = commit_mark_read(commit);
		struct log_name now = kafka_logs_name(logs, commit->topic);

		is_other[i] = commit->offset > highs->elems[i].offset ||
			      log_compare(slice_of(mark.log.text), slice_of(now.text)) == LOG_OTHER;
		if (!is_other[i] && mark.last.offset >= 0)
			LIST_PUSH(&checks, (struct log_check){commit->topic, commit->partition,
							      mark.last, .owner = &is_other[i]});
	}
	kafka_logs_check(logs, checks.items, checks.count);
	for (size_t i = 0; i < checks.count; i++)
		*(bool *)checks.items[i].owner = checks.items[i].match == LOG_OTHER;
	free(checks.items);
	partition_list_free(highs);
	return is_other;
}
