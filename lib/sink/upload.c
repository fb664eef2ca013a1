#include "sink/upload.h"

#include "ledger/transaction.h"

struct sink_upload {
	struct batch *batch;
	struct destination *dest;
	struct transaction *transaction;
	bool staged;
};

static bool upload_object(void *context, size_t index, struct error *err)
{
	const struct sink_upload *upload = context;
	struct new_object *listed = &upload->transaction->objects.items[index];
	struct batch_object *object = upload->batch->filled.items[index];
	struct body body = {0};
	bool done = batch_encode(upload->batch, object, &body, err);

	listed->bytes = body.size;
	if (done && upload->staged)
		done = transaction_stage(upload->dest, upload->transaction, index, body, err);
	else if (done)
		done = store_create(upload->dest->store, listed->name, body, NULL, err) == STORE_OK;
	batch_release(object);
	return done;
}

bool upload_batch(struct batch *batch, struct destination *dest, struct transaction *transaction,
		  bool staged, struct error *err)
{
	struct sink_upload upload = {batch, dest, transaction, staged};

	if (!batch_seal(batch, err) ||
	    (staged && batch->filled.count && !destination_probe(dest, err)))
		return false;
	for (size_t i = 0; i < batch->filled.count; i++) {
		const struct batch_object *object = batch->filled.items[i];
		char *name = layout_final_name(object->folder, &transaction->id, i,
					       object->spooled.format->suffix);

		LIST_PUSH(&transaction->objects,
			  (struct new_object){.name = name, .rows = object->rows});
	}
	return store_for_each(dest->store, batch->filled.count, dest->jobs, upload_object, &upload,
			      err);
}
