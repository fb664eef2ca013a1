#include "lag/survey.h"

#include <stdlib.h>

#include "base/map.h"
#include "kafka/admin.h"
#include "kafka/internal.h"

struct kafka_reader *lag_survey_open(const struct kafka_settings *settings)
{
	return kafka_reader_open(
		settings, &(struct kafka_reader_options){.first_only = true, .allow_gap = true});
}

/*
 * The commits on all partitions of the topics in use: one without a commit is unread, not absent.
 * So are the topics that a service would read if it were given `named`.
 */
static partition_list *commits_in_use(const partition_list *commits,
				      const partition_list *partitions, struct strings named)
{
	partition_list *used = partition_list_new();
	struct map topics = {0};

	each_entry(commit, commits)
		if (commit->offset >= 0)
			map_entry(&topics, slice_of(commit->topic))->value = commit;
	each_entry(entry, partitions) {
		bool is_named = named.count && !internal_topic_is_left_out(named, entry->topic);

		if (!is_named && !map_get(&topics, slice_of(entry->topic)))
			continue;
		const partition_entry *commit =
			partition_list_find(commits, entry->topic, entry->partition);

		partition_entry *copy = partition_list_add(used, entry->topic, entry->partition);

		copy->offset = commit && commit->offset >= 0 ? commit->offset : LAG_UNKNOWN;
		if (commit && commit->metadata_size) {
			copy->metadata =
				slice_dup((struct slice){commit->metadata, commit->metadata_size});
			copy->metadata_size = commit->metadata_size;
		}
	}
	map_free(&topics, NULL);
	return used;
}

partition_list *lag_partitions(struct kafka_client *client, struct strings topics)
{
	struct strings everything = {(const char *[]){"^"}, 1, 1};

	return cluster_partitions(client, topics.count ? topics : everything);
}

partition_list *lag_commits(struct kafka_client *client, const char *group, bool is_named,
			    struct strings topics, const partition_list *partitions)
{
	partition_list *all = kafka_admin_commits(
		client, group, topics.count || client->is_mock ? partitions : NULL);
	partition_list *used =
		commits_in_use(all, partitions, is_named ? topics : (struct strings){0});

	if (is_named && !used->cnt && topics.count)
		die("no topic matches %s; kconsume -L lists them", topics.items[0]);
	if (is_named && !used->cnt)
		die("group %s has no commits; check its name, or name its topics with -t", group);
	partition_list_free(all);
	return used;
}

static struct lag measure(const char *group, const partition_entry *commit, int64_t low,
			  int64_t high, int64_t end)
{
	int64_t next = commit->offset > low ? commit->offset : low;
	int64_t readable = end > next ? end : next;

	return (struct lag){
		.group = xstrdup(group),
		.topic = xstrdup(commit->topic),
		.partition = commit->partition,
		.committed = commit->offset,
		.next = next,
		.end = end,
		.held_back = high > readable ? high - readable : 0,
		.expired = commit->offset >= 0 ? next - commit->offset : 0,
	};
}

/* Offsets that hold only transaction markers or aborted messages are no lag. */
static void peek_at_oldest(struct kafka_reader *reader, struct lag *rows, size_t count)
{
	partition_list *behind = partition_list_new();
	struct kafka_message message;
	enum kafka_reader_event event;

	for (struct lag *row = rows; row < rows + count; row++) {
		if (row->next >= row->end)
			continue;
		partition_entry *entry = partition_list_add(behind, row->topic, row->partition);

		entry->offset = row->next;
		entry->opaque = row;
	}
	kafka_reader_start(reader, behind);
	const struct kafka_partition *first = kafka_reader_positions(reader, &count);

	while ((event = kafka_reader_next(reader, &message, READER_TICK_MS)) < READER_END) {
		if (event == READER_IDLE)
			continue;
		struct lag *row = behind->elems[message.partition - first].opaque;
		int64_t ts = rd_kafka_message_timestamp(message.kafka, NULL), now = clock_wall_ms();

		if (message.kafka->offset >= row->end)
			continue;
		row->messages = row->end - message.kafka->offset;
		row->age_ms = now > ts ? now - ts : 0;
		if (ts < 0)
			row->age_ms = LAG_UNKNOWN;
	}
	if (event == READER_FAILED)
		exit(EXIT_FAILED);
	partition_list_free(behind);
}

static void add_group(struct lag_survey *survey, struct kafka_reader *reader, const char *group,
		      const partition_list *commits)
{
	partition_list *lows =
		cluster_offsets(kafka_reader_client(reader), commits, RD_KAFKA_OFFSET_BEGINNING);
	/* Before the ends, or what arrives in between would seem held back. */
	partition_list *highs = kafka_logs_high_watermarks(kafka_reader_logs(reader), commits);
	partition_list *ends =
		cluster_offsets(kafka_reader_client(reader), commits, RD_KAFKA_OFFSET_END);
	size_t first = survey->rows.count;

	for (int i = 0; i < commits->cnt; i++)
		LIST_PUSH(&survey->rows, measure(group, &commits->elems[i], lows->elems[i].offset,
						 highs->elems[i].offset, ends->elems[i].offset));
	peek_at_oldest(reader, survey->rows.items + first, commits->cnt);
	partition_list_free(lows);
	partition_list_free(highs);
	partition_list_free(ends);
}

struct lag_survey lag_survey_take(struct kafka_reader *reader, struct strings groups,
				  struct strings topics)
{
	struct lag_survey survey = {.taken_ms = clock_ms(), .wall_ms = clock_wall_ms()};
	struct kafka_client *client = kafka_reader_client(reader);
	struct strings names = groups.count ? groups : kafka_admin_groups(client);
	partition_list *partitions = lag_partitions(client, topics);

	for (size_t i = 0; i < names.count; i++) {
		const char *group = names.items[i];
		partition_list *used = lag_commits(client, group, groups.count, topics, partitions);

		if (used->cnt)
			add_group(&survey, reader, group, used);
		partition_list_free(used);
		if (!groups.count)
			free((char *)group);
	}
	if (!groups.count)
		free(names.items);
	partition_list_free(partitions);
	return survey;
}

static struct slice row_key(struct buf *key, const struct lag *row)
{
	key->len = 0;
	buf_printf(key, "%d %s %s", row->partition, row->topic, row->group);
	return buf_slice(key);
}

void lag_survey_set_rates(struct lag_survey *survey, const struct lag_survey *earlier)
{
	double seconds = (double)(survey->taken_ms - earlier->taken_ms) / 1000;
	struct map before = {0};
	struct buf key = {0};

	for (size_t i = 0; i < earlier->rows.count; i++)
		map_entry(&before, row_key(&key, &earlier->rows.items[i]))->value =
			&earlier->rows.items[i];
	for (size_t i = 0; i < survey->rows.count; i++) {
		struct lag *row = &survey->rows.items[i];
		const struct lag *old = map_get(&before, row_key(&key, row));

		/* Offsets that go back mean a reset, over which there is no rate. */
		if (!old || seconds <= 0 || row->committed < old->committed || row->end < old->end)
			continue;
		row->has_rates = true;
		row->write_rate = (double)(row->end - old->end) / seconds;
		if (row->committed > old->next)
			row->read_rate = (double)(row->committed - old->next) / seconds;
	}
	map_free(&before, NULL);
	buf_free(&key);
}

void lag_survey_free(struct lag_survey *survey)
{
	for (size_t i = 0; i < survey->rows.count; i++) {
		free(survey->rows.items[i].group);
		free(survey->rows.items[i].topic);
	}
	free(survey->rows.items);
	*survey = (struct lag_survey){0};
}

struct lag lag_survey_total(const struct lag_survey *survey, size_t *index)
{
	struct lag total = {.group = survey->rows.items[*index].group, .has_rates = true};

	for (; *index < survey->rows.count; ++*index) {
		const struct lag *row = &survey->rows.items[*index];

		if (strcmp(row->group, total.group) != 0)
			break;
		total.messages += row->messages;
		total.expired += row->expired;
		total.held_back += row->held_back;
		total.age_ms = row->age_ms > total.age_ms ? row->age_ms : total.age_ms;
		total.has_rates &= row->has_rates;
		total.read_rate += row->read_rate;
		total.write_rate += row->write_rate;
	}
	return total;
}

int64_t lag_catch_up_ms(const struct lag *lag)
{
	if (!lag->messages)
		return 0;
	if (!lag->has_rates || lag->read_rate <= lag->write_rate)
		return LAG_UNKNOWN;
	double ms = 1000 * (double)lag->messages / (lag->read_rate - lag->write_rate);

	return ms < 1e15 ? (int64_t)ms : LAG_UNKNOWN;
}
