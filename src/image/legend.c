#include "image/legend.h"

#include "core/common.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* In dots. */
enum { GLYPH_WIDTH = 5, GLYPH_HEIGHT = 7, ADVANCE = 6, LINE = 10, PADDING = 3, TEXT_START = 13 };
enum { PIXELS_PER_DOT_SIZE = 600 }; /* of the picture's longer side, for each pixel of a dot */

/* A bit for each dot, in reading order from the lowest. The last stands for any other character. */
static const char CHARACTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_. ?";
static const uint64_t GLYPHS[sizeof CHARACTERS - 1] = {
    0x4631fc62e, 0x3e317c62f, 0x78210843e, 0x3e318c62f, 0x7c217843f, 0x04217843f, 0x7a31c843e, 0x4631fc631, 0x38842108e,
    0x3a3084210, 0x452519531, 0x7c2108421, 0x4631ad771, 0x4739ace71, 0x3a318c62e, 0x04217c62f, 0x59358c62e, 0x45257c62f,
    0x3e107043e, 0x10842109f, 0x3a318c631, 0x114a8c631, 0x4775ac631, 0x462a22a31, 0x108422a31, 0x7c222221f, 0x3a33ae62e,
    0x3884210c4, 0x7c444422e, 0x3e107420f, 0x211f4a988, 0x3a3083c3f, 0x3a317842e, 0x10842221f, 0x3a317462e, 0x3a10f462e,
    0x000070000, 0x7c0000000, 0x100000000, 0x000000000, 0x10044422e,
};

static void legend_add(legend *key, uint32_t colour, const char *text)
{
    if (key->count == LEGEND_CAPACITY)
        return;
    key->entries[key->count].colour = colour;
    snprintf(key->entries[key->count++].text, LEGEND_TEXT_SIZE, "%s", text);
}

void legend_add_labels(legend *key, const label_runs *runs, const char *(*name_of)(const void *context, int label),
                       const void *context)
{
    const label_run *examples[LABEL_VOID + 1] = {0};
    for (int i = 0; i < runs->count; i++)
        examples[runs->runs[i].label] = &runs->runs[i];
    for (int label = 0; label < LABEL_VOID; label++) {
        if (examples[label])
            legend_add(key, label_colour(examples[label]->tint ? examples[label]->tint : label),
                       name_of(context, label));
    }
}

static uint32_t dot_colour(const legend *key, int x, int y)
{
    int line = (y - PADDING) / LINE, row = (y - PADDING) % LINE;
    if (x < PADDING || y < PADDING || row >= GLYPH_HEIGHT)
        return 0;
    if (x < TEXT_START)
        return x < PADDING + GLYPH_HEIGHT ? key->entries[line].colour : 0;
    const char *text = key->entries[line].text;
    size_t index = (x - TEXT_START) / ADVANCE;
    int column = (x - TEXT_START) % ADVANCE;
    if (index >= strlen(text) || column >= GLYPH_WIDTH)
        return 0;
    const char *known = strchr(CHARACTERS, toupper((unsigned char)text[index]));
    uint64_t glyph = GLYPHS[known ? (size_t)(known - CHARACTERS) : COUNT_OF(GLYPHS) - 1];
    return glyph >> (row * GLYPH_WIDTH + column) & 1 ? 0xffffff : 0;
}

void legend_paint(const legend *key, int width, int height, uint8_t *rgb)
{
    int dot = MAX(MAX(width, height) / PIXELS_PER_DOT_SIZE, 1), longest = 0;
    for (int i = 0; i < key->count; i++)
        longest = MAX(longest, (int)strlen(key->entries[i].text));
    int across = dot * (TEXT_START + longest * ADVANCE + PADDING), down = dot * (PADDING + key->count * LINE);
    if (key->count == 0 || 2 * across > width || 2 * down > height)
        return;
    for (int v = 0; v < down; v++) {
        uint8_t *pixel = rgb + (size_t)(height - down + v) * width * 3;
        for (int u = 0; u < across; u++) {
            uint32_t colour = dot_colour(key, u / dot, v / dot);
            for (int c = 0; c < 3; c++)
                *pixel++ = (uint8_t)(colour >> (16 - 8 * c));
        }
    }
}
