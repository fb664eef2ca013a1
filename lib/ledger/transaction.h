/*
 * Changing a destination, all or nothing: stage the objects, commit the transaction to the ledger,
 * publish it. Anyone may publish anyone's committed transaction, any number of times. The staged
 * objects go last, by a move or a delete, so once they are gone nothing is left to do. A
 * transaction that has none is finished when its receipt is there.
 */
#pragma once

#include "ledger/destination.h"

/* Uploads object number `index`, and notes its size and checksum. Safe on any thread. */
bool transaction_stage(struct destination *dest, struct transaction *transaction, size_t index,
		       struct body body, struct error *err);

/*
 * Commits, provided that `change` agrees, and publishes. Whatever the result, the staged objects
 * are no longer the caller's concern.
 */
enum exit_status transaction_commit(struct destination *dest, struct transaction *transaction,
				    ledger_change *change, void *context, struct error *err);

/* Deletes, as far as it can, the staged objects of a transaction that will not be committed. */
void transaction_abandon(struct destination *dest, const struct transaction *transaction);

/* Replaces the receipt of a transaction that is published. */
bool transaction_amend_receipt(struct destination *dest, const struct transaction *transaction,
			       struct error *err);

/* Adds the object's line to `dest->report`. */
void destination_report(struct destination *dest, const struct new_object *object);

/* Publishes what `dest->ledger` lists as pending. `staged` gets the names in the staging folder. */
bool destination_finish_pending(struct destination *dest, struct map *staged, struct error *err);
