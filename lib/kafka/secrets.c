#include "kafka/secrets.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "json/document.h"

char *secrets_offer(const json_t *secrets)
{
	int fd = memfd_create("kafka-secrets", MFD_CLOEXEC);

	if (fd < 0 || fchmod(fd, 0400) < 0 || json_dumpfd(secrets, fd, 0) < 0)
		die("cannot keep Kafka's passwords for the command: %m");
	return xformat("/proc/%d/fd/%d", getpid(), fd);
}

void secrets_take(const char *path, json_t *properties)
{
	json_t *secrets = json_load_file(path, 0, NULL);

	if (json_object_update(properties, secrets) < 0)
		die("cannot get Kafka's passwords from kconsume; as another user or in another "
		    "container, give -F FILE");
	json_decref(secrets);
}
