/* A bin as JSON. */
#ifndef STORE_RESOURCES_BIN_DOCUMENT_H
#define STORE_RESOURCES_BIN_DOCUMENT_H

#include <cJSON.h>
#include <percept/bin.h>

#define BIN_KIND "bin"

percept_status bin_document_parse(const char *text, size_t size, percept_bin *bin, percept_error *error);

/* With every default filled in. A bin that was only recognised has a NULL name. */
cJSON *bin_document_describe(const char *name, const percept_bin *bin, int decimals);

#endif
