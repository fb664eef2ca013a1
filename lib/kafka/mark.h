/*
 * What a group keeps in the metadata of a commit: "millrace:1 from=F next=N", and perhaps more
 * words, which older readers pass over. It counts only while N is the committed offset, so a commit
 * that anyone else has made or moved says nothing.
 */
#pragma once

#include "kafka/logs.h"

struct commit_mark {
	int64_t from;		 /* batches that succeeded had every offset from here on */
	int64_t untold;		 /* from here on there were no messages, and so no batch */
	struct log_name log;	 /* empty if unknown */
	struct fingerprint last; /* the last message that was read */
	struct slice note;	 /* a stage's (record/notes.h), or empty */
};

/* Marks the entry, which has its offset and no metadata yet. */
void commit_mark_put(partition_entry *commit, const struct commit_mark *mark);

/* Without a valid mark, `from` and `untold` are the committed offset. `note` is borrowed. */
struct commit_mark commit_mark_read(const partition_entry *commit);

/*
 * For each commit, whether it is of another log than its topic now is: by its mark, or because it
 * lies beyond the end. The caller frees the answers.
 */
bool *commits_of_other_logs(struct kafka_logs *logs, const partition_list *commits);
