#include "ingest/replayed.h"

#include <stdlib.h>

#include "base/set.h"
#include "ingest/targets.h"
#include "lake/accounts.h"

struct lake_replays {
	struct replays replays;
	struct destination all; /* its ledger has the accounts of the tables so far */
	struct map loaded;	/* the set of their names, each after its sink's number */
	struct strings names;
	struct lake_targets *named; /* for each of them */
};

/* Until the next call. */
static struct slice name_in_sink(size_t sink, struct slice name)
{
	static struct buf text;

	text.len = 0;
	buf_printf(&text, "%zu %.*s", sink, SLICE_ARG(name));
	return buf_slice(&text);
}

/* Two sinks may give their accounts one name, and each has to store a replay for itself. */
static void add_accounts(struct ledger *all, size_t sink, const struct ledger *own)
{
	for (size_t i = 0; i < own->accounts.count; i++) {
		const struct map *sources = own->accounts.entries[i].value;
		struct slice account = name_in_sink(sink, own->accounts.entries[i].key);

		for (size_t j = 0; j < sources->count; j++) {
			const struct ledger_entry *entry = sources->entries[j].value;

			ledger_entry_add(ledger_entry(all, account, sources->entries[j].key),
					 &entry->stored);
		}
	}
	all->serial++;
}

/* Each name is a sink, except a table that the one template of its folder has made. */
static size_t sink_of(const struct lake_replays *self, size_t named)
{
	const struct lake_target *only = self->named[named].only;
	size_t sink = named, templates = 0;

	if (!only || !document_text(only->table.metadata->properties, SPELLING_PROPERTY))
		return named;
	for (size_t i = 0; i < self->names.count; i++)
		if (lake_targets_may_give(&self->named[i], self->names.items[named])) {
			sink = i;
			templates++;
		}
	return templates == 1 ? sink : named;
}

static bool load(struct lake_replays *self, size_t named, struct lake_table *table,
		 struct error *err)
{
	if (!set_add(&self->loaded, name_in_sink(named, slice_of(table->stored->name))))
		return true;
	enum catalog_status status = lake_load(table, err);

	if (status == CATALOG_MISSING && self->named[named].pattern)
		return true;
	if (status != CATALOG_OK || !accounts_load(table, err))
		return fail_in(err, "%s", table->stored->name);
	add_accounts(&self->all.ledger, sink_of(self, named), &table->dest.ledger);
	return true;
}

static bool gather(void *context, const struct record *letter, struct error *err)
{
	struct lake_replays *self = context;
	struct lake_target *target;
	struct slice spelling;

	for (size_t i = 0; i < self->names.count; i++) {
		enum row_fate fate =
			lake_targets_find(&self->named[i], letter, &target, &spelling, err);

		if (fate == ROW_FAILED ||
		    (fate == ROW_APPENDED && !load(self, i, &target->table, err)))
			return false;
	}
	return true;
}

struct replays *lake_replays_open(const struct catalog_options *catalog, struct strings names)
{
	static const struct lake_options options = LAKE_DEFAULTS;
	static struct lake_replays self = {.replays = {&self.all, gather, .context = &self}};
	struct table_catalog *opened = catalog_open(catalog);
	struct error err;

	self.names = names;
	self.named = xcalloc(names.count, sizeof(*self.named));
	for (size_t i = 0; i < names.count; i++) {
		struct lake_targets *targets = &self.named[i];

		*targets = (struct lake_targets){opened, &options, .max_count = INT64_MAX};
		lake_targets_open(targets, names.items[i], catalog->url ? '.' : '/', TIME_AUTO);
	}
	for (size_t i = 0; i < names.count; i++) {
		if (self.named[i].only && !load(&self, i, &self.named[i].only->table, &err))
			die("%s", err.message);
		self.replays.sinks += sink_of(&self, i) == i;
	}
	return &self.replays;
}
