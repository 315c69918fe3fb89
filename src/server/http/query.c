#include "server/http/query.h"

#include "core/error.h"
#include "core/text.h"

#include <string.h>

typedef struct {
    option_set *options;
    const option_row *list; /* whose items are being gathered, or NULL */
    char items[512];
} query_reader;

static percept_status finish_list(query_reader *reader)
{
    const option_row *list = reader->list;
    reader->list = NULL;
    return list ? options_assign(reader->options, list->name, reader->items) : PERCEPT_OK;
}

static percept_status take(query_reader *reader, const char *name, const char *value)
{
    const option_row *row = options_find(reader->options, name);
    bool is_list = row && (row->type == OPTION_INTEGERS || row->type == OPTION_NUMBERS || row->type == OPTION_CHOICES);
    bool is_item = is_list && *value && !strchr(value, ',');
    if (!is_item || row != reader->list)
        TRY(finish_list(reader));
    if (!is_item)
        return options_assign(reader->options, name, value);
    if (!reader->list)
        *reader->items = '\0';
    reader->list = row;
    if (strlen(reader->items) + strlen(value) + sizeof ", " > sizeof reader->items)
        return FAIL(reader->options->error, PERCEPT_BAD_OPTION, "%s: the list is too long", name);
    text_append_item(reader->items, sizeof reader->items, value);
    return PERCEPT_OK;
}

static enum MHD_Result visit(void *reader, enum MHD_ValueKind kind, const char *name, const char *value)
{
    return (!*name && !value) || take(reader, name, value ? value : "") == PERCEPT_OK ? MHD_YES : MHD_NO;
}

percept_status query_read(struct MHD_Connection *connection, option_set *options)
{
    query_reader reader = {.options = options};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, visit, &reader);
    TRY(options->error->status);
    return finish_list(&reader);
}
