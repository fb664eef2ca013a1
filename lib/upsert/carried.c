#include "upsert/carried.h"

#include <stdlib.h>

#include "upsert/spared.h"

void carried_begin(struct carried *carried, const struct layout *layout)
{
	const struct column *table = layout->table;
	struct buf id = {0};

	*carried = (struct carried){xcalloc(table->fields.count + 1, sizeof(struct slice)),
				    .layout = layout};
	for (size_t i = 0; i < table->fields.count; i++, id.len = 0) {
		buf_add_int(&id, table->fields.items[i].id);
		map_entry(&carried->by_id, buf_slice(&id))->value = &carried->seqs[i];
		if (carried->last_id < table->fields.items[i].id)
			carried->last_id = table->fields.items[i].id;
	}
	buf_free(&id);
}

void carried_free(struct carried *carried)
{
	free(carried->seqs);
	free(carried->clearings.items);
	map_free(&carried->by_id, NULL);
}

static void read_ids(struct carried *carried, struct slice ids, struct slice seq)
{
	struct slice id, *own;

	while (slice_split(&ids, ',', &id))
		if ((own = map_get(&carried->by_id, id)))
			*own = seq;
}

static struct slice last_cleared(const struct carried *carried, const struct column *column)
{
	struct slice seq = SLICE("");

	for (size_t i = 0; i < carried->clearings.count; i++) {
		const struct clearing *clearing = &carried->clearings.items[i];

		if (slice_compare(clearing->seq, seq) > 0 &&
		    !spared_by_words(clearing->words, column))
			seq = clearing->seq;
	}
	return seq;
}

void carried_read(struct carried *carried, struct slice seq, struct slice text)
{
	const struct column *table = carried->layout->table;
	struct slice group, left;
	int64_t last_id = -1;

	carried->clearings.count = 0;
	for (size_t i = 0; i < table->fields.count; i++)
		carried->seqs[i] = seq;
	while (text.len && slice_split(&text, ' ', &group)) {
		if (slice_starts(group, ">"))
			slice_to_int64(slice_after(group, 1), &last_id);
		else if (!slice_split(&group, '=', &left) || !group.data)
			continue;
		else if (last_id < 0)
			read_ids(carried, left, group);
		else
			LIST_PUSH(&carried->clearings, (struct clearing){left, group});
	}
	if (last_id < 0)
		carried_add_clearing(carried, (struct clearing){SLICE(""), seq});
	for (size_t i = 0; last_id >= 0 && i < table->fields.count; i++)
		if (table->fields.items[i].id > last_id)
			carried->seqs[i] = last_cleared(carried, &table->fields.items[i]);
}

static bool overrides(struct clearing a, struct clearing b)
{
	return slice_compare(a.seq, b.seq) >= 0 && (!a.words.len || slice_equal(a.words, b.words));
}

bool carried_add_clearing(struct carried *carried, struct clearing clearing)
{
	struct clearing *all = carried->clearings.items;
	size_t kept = 0;

	if (!clearing.seq.len)
		return false;
	for (size_t i = 0; i < carried->clearings.count; i++)
		if (overrides(all[i], clearing))
			return false;
	for (size_t i = 0; i < carried->clearings.count; i++)
		if (!overrides(clearing, all[i]))
			all[kept++] = all[i];
	carried->clearings.count = kept;
	LIST_PUSH(&carried->clearings, clearing);
	return true;
}

static void write_ids(struct carried *carried, struct slice row_seq, struct buf *text)
{
	const struct column *table = carried->layout->table;

	for (size_t first = 0; first < table->fields.count; first++) {
		struct slice seq = carried->seqs[first];

		if (slice_equal(seq, row_seq))
			continue;
		for (size_t i = first; i < table->fields.count; i++) {
			if (!slice_equal(carried->seqs[i], seq))
				continue;
			if (text->len)
				buf_add_char(text, i == first ? ' ' : ',');
			buf_add_int(text, table->fields.items[i].id);
			carried->seqs[i] = row_seq;
		}
		buf_add_char(text, '=');
		buf_add_slice(text, seq);
	}
}

void carried_write(struct carried *carried, struct slice seq, struct buf *text)
{
	const struct clearing *all = carried->clearings.items;

	write_ids(carried, seq, text);
	if (carried->clearings.count == 1 && overrides(*all, (struct clearing){SLICE(""), seq}))
		return;
	buf_add_str(text, text->len ? " >" : ">");
	buf_add_int(text, carried->last_id);
	for (size_t i = 0; i < carried->clearings.count; i++) {
		buf_add_char(text, ' ');
		buf_add_slice(text, all[i].words);
		buf_add_char(text, '=');
		buf_add_slice(text, all[i].seq);
	}
}
