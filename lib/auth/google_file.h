/* A file of Google credentials, as gcloud and the console make them. Private to lib/auth. */
#pragma once

#include "json/document.h"

#define GOOGLE_UNIVERSE "googleapis.com"
#define GOOGLE_IMPERSONATION_URL "service_account_impersonation_url"

enum google_type {
	GOOGLE_SERVICE_ACCOUNT,
	GOOGLE_USER,
	GOOGLE_EXTERNAL_ACCOUNT,
	GOOGLE_EXTERNAL_USER,
	GOOGLE_IMPERSONATED,
	GOOGLE_UNKNOWN_TYPE,
};

/* GOOGLE_APPLICATION_CREDENTIALS, else gcloud's file if it exists, else NULL. To be freed. */
char *google_file_find(void);

/* Its content, which has all that its type needs, or NULL. No message quotes a secret. */
json_t *google_file_read(const char *path, struct error *err);

/* The rest take NULL for no file. */
enum google_type google_file_type(const json_t *file);

/* The domain of the services that these credentials are for. */
const char *google_file_universe(const json_t *file);

/* The address of the service account that they act as; empty if there is none. */
struct slice google_file_email(const json_t *file);
