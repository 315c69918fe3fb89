#ifndef CORE_LOG_H
#define CORE_LOG_H

#include <stddef.h>
#include <syslog.h>

/* Writes one line to standard error. Control characters become '?', so no client can forge a line. The priority is
 * syslog's, and shows only when that is the journal. */
void log_at(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define log_line(...) log_at(LOG_INFO, __VA_ARGS__)

/* A line that is being built. */
typedef struct {
    char *text;
    size_t size, length;
} log_fields;

/* Appends key="value", with quotes and backslashes escaped, as far as it fits. An empty value adds nothing. */
void log_add_field(log_fields *fields, const char *key, const char *value);

#endif
