/* The file of settings that one client has for Kafka and its registry, be it kcat's or Java's. */
#pragma once

#include "json/document.h"

#define JAAS_PROPERTY "sasl.jaas.config"

/*
 * Adds the file's NAME=VALUE lines to `properties`, a JSON object, under librdkafka's usual names.
 * A Java login line becomes the properties that mean the same; one that cannot stays as it is. No
 * message shows a value. Dies if the file cannot be read.
 */
bool properties_read(json_t *properties, const char *path, struct error *err);

/* The same for one line, which has no escapes. */
bool properties_add(json_t *properties, struct slice line, struct error *err);

/* Of several names for a property, the one that it is kept under. */
const char *property_usual_name(const char *name);
