#include "tasks/place/vocabulary.h"

#include "core/vectorised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { FORMAT_VERSION = 1 };
static const char MAGIC[8] = "PCVOCAB";

static bool is_plausible(const vocabulary_header *h)
{
    return h->levels >= 1 && h->levels <= VOCABULARY_MAX_LEVELS && h->channels <= VOCABULARY_MAX_CHANNELS &&
           h->dimensions >= 1 && h->dimensions <= h->channels && h->stored_dimensions >= 2 &&
           h->stored_dimensions % 2 == 0 && h->stored_dimensions <= h->channels && h->columns >= 1 && h->rows >= 1 &&
           (uint64_t)h->columns * h->rows <= VOCABULARY_MAX_CELLS && h->model_hash[DIGEST_SIZE - 1] == '\0';
}

static size_t float_count(const percept_vocabulary *v, const vocabulary_header *h)
{
    return (size_t)h->channels * (1 + v->component_count) + v->node_count + v->word_count;
}

/* `expected_size` is 0 for a new vocabulary. */
static percept_status lay_out(percept_vocabulary *v, const vocabulary_header *h, size_t expected_size,
                              percept_error *error)
{
    v->cell_count = h->columns * h->rows;
    v->component_count = MAX(h->dimensions, h->stored_dimensions);
    v->word_count = v->node_count = 1;
    for (uint32_t level = 0; level < h->levels; level++)
        v->node_count += v->word_count *= VOCABULARY_BRANCHES;
    v->size = sizeof *h + float_count(v, h) * sizeof(float) + (size_t)v->node_count * h->dimensions + sizeof(uint32_t);
    if (expected_size && expected_size != v->size)
        return FAIL(error, PERCEPT_BAD_FILE, "the vocabulary is cut short or damaged: it has %zu bytes, not %zu",
                    expected_size, v->size);
    if (v->size > VOCABULARY_MAX_BYTES)
        return FAIL(error, PERCEPT_TOO_LARGE, "a vocabulary may take 256 MiB; use fewer levels or dimensions");
    v->header = arena_zeroed(&v->arena, v->size, 1, error);
    v->half_squares = arena_alloc(&v->arena, v->node_count, sizeof(float), error);
    if (!v->header || !v->half_squares)
        return failure(error);
    *v->header = *h;
    v->parts.mean = (float *)(v->header + 1);
    v->parts.projection = v->parts.mean + h->channels;
    v->parts.scales = v->parts.projection + (size_t)h->channels * v->component_count;
    v->parts.idf = v->parts.scales + v->node_count;
    v->parts.centres = (int8_t *)(v->parts.idf + v->word_count);
    return PERCEPT_OK;
}

static percept_status make(const vocabulary_header *header, size_t expected_size, percept_vocabulary **made,
                           percept_error *error)
{
    *made = NULL;
    if (!is_plausible(header))
        return FAIL(error, PERCEPT_BAD_FILE,
                    "the vocabulary's sizes are impossible: it takes up to %d cells of %d channels",
                    VOCABULARY_MAX_CELLS, VOCABULARY_MAX_CHANNELS);
    percept_vocabulary *vocabulary = calloc(1, sizeof *vocabulary);
    percept_status status = vocabulary ? lay_out(vocabulary, header, expected_size, error)
                                       : FAIL(error, PERCEPT_NO_MEMORY, "out of memory");
    if (status == PERCEPT_OK)
        *made = vocabulary;
    else
        percept_vocabulary_destroy(vocabulary);
    return status;
}

percept_status vocabulary_create(vocabulary_header header, percept_vocabulary **vocabulary, percept_error *error)
{
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    header.version = FORMAT_VERSION;
    return make(&header, 0, vocabulary, error);
}

INLINE int32_t dot(const int8_t *centre, const int16_t *descriptor, size_t count)
{
    int32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += centre[i] * descriptor[i];
    return sum;
}

void vocabulary_seal(percept_vocabulary *v)
{
    size_t dimensions = v->header->dimensions, body = v->size - sizeof(uint32_t);
    for (uint32_t node = 0; node < v->node_count; node++) {
        int32_t square = 0;
        for (const int8_t *c = v->parts.centres + node * dimensions, *end = c + dimensions; c < end; c++)
            square += *c * *c;
        v->half_squares[node] = (float)square * v->parts.scales[node] * v->parts.scales[node] / 2;
    }
    uint32_t check = (uint32_t)crc32_z(0, (const Bytef *)v->header, body);
    memcpy((char *)v->header + body, &check, sizeof check);
}

percept_status percept_vocabulary_open(const void *bytes, size_t size, percept_vocabulary **vocabulary,
                                       percept_error *error)
{
    vocabulary_header header;
    *vocabulary = NULL;
    if (size < sizeof header || memcmp(bytes, MAGIC, sizeof MAGIC) != 0)
        return FAIL(error, PERCEPT_BAD_FILE, "it is not a vocabulary, or is cut short");
    memcpy(&header, bytes, sizeof header);
    if (header.version != FORMAT_VERSION)
        return FAIL(error, PERCEPT_BAD_FILE, "the vocabulary's format %u needs a newer perceptd", header.version);
    percept_vocabulary *v;
    TRY(make(&header, size, &v, error));
    memcpy(v->header, bytes, size);
    vocabulary_seal(v);
    bool is_valid = memcmp(v->header, bytes, size) == 0;
    for (const float *value = v->parts.mean; is_valid && value < v->parts.idf + v->word_count; value++)
        is_valid = fabsf(*value) < 1e9F && (value < v->parts.scales || *value >= 0);
    if (!is_valid) {
        percept_vocabulary_destroy(v);
        return FAIL(error, PERCEPT_BAD_FILE, "the vocabulary is damaged: its checksum or its values are wrong");
    }
    *vocabulary = v;
    return PERCEPT_OK;
}

void percept_vocabulary_destroy(percept_vocabulary *vocabulary)
{
    if (vocabulary)
        arena_clear(&vocabulary->arena);
    free(vocabulary);
}

const void *percept_vocabulary_bytes(const percept_vocabulary *vocabulary, size_t *size)
{
    *size = vocabulary->size;
    return vocabulary->header;
}

size_t percept_vocabulary_descriptor_bytes(const percept_vocabulary *vocabulary)
{
    return (size_t)vocabulary->cell_count * vocabulary->header->stored_dimensions / 2;
}

float vocabulary_quantise(const float *values, size_t count, int8_t *rounded)
{
    float largest = 1e-12F;
    for (size_t i = 0; i < count; i++)
        largest = MAX(fabsf(values[i]), largest);
    for (size_t i = 0; i < count; i++)
        rounded[i] = (int8_t)lrintf(values[i] * (INT8_MAX / largest));
    return largest / INT8_MAX;
}

typedef struct {
    uint32_t node;
    float closeness; /* x.c - |c|^2 / 2, which ranks centres as distance does */
} beam_entry;

static void beam_insert(beam_entry *best, int *count, int capacity, beam_entry offered)
{
    for (int place = 0; place < *count; place++) {
        if (best[place].closeness < offered.closeness) {
            beam_entry displaced = best[place];
            best[place] = offered;
            offered = displaced;
        }
    }
    if (*count < capacity)
        best[(*count)++] = offered;
}

VECTORISED int vocabulary_lookup(const percept_vocabulary *v, const float *descriptor, int count, uint32_t *words)
{
    size_t dimensions = v->header->dimensions;
    int8_t rounded[VOCABULARY_MAX_CHANNELS];
    int16_t widened[VOCABULARY_MAX_CHANNELS];
    float scale = vocabulary_quantise(descriptor, dimensions, rounded);
    for (size_t i = 0; i < dimensions; i++)
        widened[i] = (int16_t)rounded[i];
    beam_entry parents[VOCABULARY_MAX_PROBES] = {0}, children[VOCABULARY_MAX_PROBES] = {0};
    int kept = 1;
    for (uint32_t level = 0; level < v->header->levels; level++) {
        int found = 0;
        for (int i = 0; i < kept * VOCABULARY_BRANCHES; i++) {
            uint32_t node = parents[i / VOCABULARY_BRANCHES].node * VOCABULARY_BRANCHES + 1 + i % VOCABULARY_BRANCHES;
            if (v->parts.scales[node] == 0)
                continue;
            float product =
                (float)dot(v->parts.centres + node * dimensions, widened, dimensions) * scale * v->parts.scales[node];
            beam_insert(children, &found, count, (beam_entry){node, product - v->half_squares[node]});
        }
        memcpy(parents, children, (kept = found) * sizeof *children);
    }
    for (int i = 0; i < kept; i++)
        words[i] = parents[i].node - (v->node_count - v->word_count);
    return kept;
}
