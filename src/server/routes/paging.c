#include "server/http/reply.h"
#include "server/routes/routes.h"

#include <stdio.h>

const route_options paging_table = {
    (const option_row[]){
        {"limit", OPTION_INTEGER, offsetof(paging_options, limit), "The most items on a page.", "100", .min = 1,
         .max = 1000},
        {"after", OPTION_NAME, offsetof(paging_options, after),
         .meaning = "Start after this item. An answer's `next` has it filled in."},
        {0},
    },
    sizeof(paging_options),
};

void paging_add_next(cJSON *json, const char *path, const paging_options *page, const char *last)
{
    char next[256];
    snprintf(next, sizeof next, "%s?limit=%d&after=%s", path, page->limit, last ? last : "");
    json_add(json, "next", last ? cJSON_CreateString(next) : cJSON_CreateNull());
}
