#include "kafka/secrets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "json/document.h"

/* Above those that scripts use. */
#define LOWEST_FD 40

char *secrets_offer(const json_t *secrets)
{
	int first = memfd_create("kafka-secrets", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int fd = first < 0 ? -1 : fcntl(first, F_DUPFD, LOWEST_FD);

	if (fd < 0 || fchmod(fd, 0444) < 0 || json_dumpfd(secrets, fd, 0) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) < 0)
		die("cannot keep Kafka's passwords for the command: %m");
	close(first);
	return xformat("/proc/%d/fd/%d", getpid(), fd);
}

/* Another user may not look into kconsume, and a program in between may close what we inherit. */
void secrets_take(const char *path, json_t *properties)
{
	char *inherited = xformat("/proc/self/fd/%s", basename(path));
	json_t *secrets = json_load_file(path, 0, NULL);

	if (!secrets)
		secrets = json_load_file(inherited, 0, NULL);
	free(inherited);
	if (json_object_update(properties, secrets) < 0)
		die("cannot get Kafka's passwords from kconsume; under sudo or in another "
		    "container, give -F FILE");
	json_decref(secrets);
}
