#include "ingest/replayed.h"

#include <stdlib.h>

#include "base/set.h"
#include "ingest/targets.h"
#include "lake/accounts.h"

struct lake_replays {
	struct replays replays;
	struct destination all; /* its ledger has the accounts of the tables so far */
	struct map loaded;	/* the set of their names */
	struct lake_targets *named;
	size_t count;
};

static void add_accounts(struct ledger *all, const struct ledger *own)
{
	for (size_t i = 0; i < own->accounts.count; i++) {
		const struct map *sources = own->accounts.entries[i].value;

		for (size_t j = 0; j < sources->count; j++) {
			const struct ledger_entry *entry = sources->entries[j].value;

			ledger_entry_add(ledger_entry(all, own->accounts.entries[i].key,
						      sources->entries[j].key),
					 &entry->stored);
		}
	}
	all->serial++;
}

static bool load(struct lake_replays *self, struct lake_table *table, bool may_be_missing,
		 struct error *err)
{
	if (!set_add(&self->loaded, slice_of(table->stored->name)))
		return true;
	enum catalog_status status = lake_load(table, err);

	if (status == CATALOG_MISSING && may_be_missing)
		return true;
	if (status != CATALOG_OK || !accounts_load(table, err))
		return fail_in(err, "%s", table->stored->name);
	add_accounts(&self->all.ledger, &table->dest.ledger);
	return true;
}

static bool gather(void *context, const struct record *letter, struct error *err)
{
	struct lake_replays *self = context;
	struct lake_target *target;
	struct slice spelling;

	for (size_t i = 0; i < self->count; i++) {
		enum row_fate fate =
			lake_targets_find(&self->named[i], letter, &target, &spelling, err);

		if (fate == ROW_FAILED ||
		    (fate == ROW_APPENDED && !load(self, &target->table, true, err)))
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

	self.named = xcalloc(self.count = names.count, sizeof(*self.named));
	for (size_t i = 0; i < names.count; i++) {
		struct lake_targets *targets = &self.named[i];

		*targets = (struct lake_targets){opened, &options, .max_count = INT64_MAX};
		lake_targets_open(targets, names.items[i], catalog->url ? '.' : '/', TIME_AUTO);
		if (targets->only && !load(&self, &targets->only->table, false, &err))
			die("%s", err.message);
	}
	return &self.replays;
}
