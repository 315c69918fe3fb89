#include "cli/objects/materials.h"

material *materials_add(percept_job *job, text_span name, const char *folder, material_list *list)
{
    if (list->count == MAX_MATERIALS) {
        error_set(&job->error, PERCEPT_BAD_FILE, "it has over %d materials", MAX_MATERIALS);
        return NULL;
    }
    if (!list->items && !(list->items = job_alloc(job, MAX_MATERIALS, sizeof *list->items)))
        return NULL;
    list->items[list->count] = (material){name, .scale = {1, 1, 1}, .folder = folder};
    return &list->items[list->count++];
}

/* Takes as many as there are, up to three. */
static void take_numbers(text_scanner *text, float values[3])
{
    percept_error ignored;
    text_scanner ahead = *text;
    for (int i = 0; i < 3 && scanner_floats(&ahead, 1, &values[i], &ignored) == PERCEPT_OK; i++)
        *text = ahead;
}

/* Options come first, and the rest of the line is the file's name, spaces and all. */
static void parse_map(text_scanner *text, material *item)
{
    for (text_scanner ahead = *text;; ahead = *text) {
        text_span option = scanner_word(&ahead);
        if (option.length == 0 || *option.start != '-')
            break;
        text_scanner before = *text = ahead;
        float unused[3];
        take_numbers(text, span_is(option, "-o") ? item->offset : span_is(option, "-s") ? item->scale : unused);
        if (text->at == before.at) /* such as "-blendu off" */
            item->clamps |= span_is(scanner_word(text), "on") && span_is(option, "-clamp");
    }
    item->texture_name = scanner_rest(text);
}

percept_status materials_parse(percept_job *job, const percept_file *file, const char *folder, material_list *list)
{
    material *item = NULL;
    percept_error ignored;
    for (text_scanner text = scanner_begin(file->bytes, file->size); scanner_find_word(&text);
         scanner_next_line(&text)) {
        text_span keyword = scanner_word(&text);
        if (span_is(keyword, "newmtl") && !(item = materials_add(job, scanner_rest(&text), folder, list)))
            return job_failure(job);
        if (item && span_is(keyword, "map_Kd"))
            parse_map(&text, item);
        if (item && span_is(keyword, "Kd") && scanner_floats(&text, 1, item->colour, &ignored) == PERCEPT_OK) {
            item->has_colour = true;
            item->colour[1] = item->colour[2] = item->colour[0]; /* one number is a grey */
            scanner_floats(&text, 2, item->colour + 1, &ignored);
        }
    }
    return PERCEPT_OK;
}
