/* sparse-crf.bin: a header, the seven part models, the forest's nodes, and a CRC-32 of all that. Little-endian. */
#include "tasks/affordance/sparse_crf.h"

#include "core/file.h"
#include "core/job.h"

#include <string.h>
#include <zlib.h>

enum { FORMAT = 1, MAX_FILE_MIB = 64 };
static const char MAGIC[8] = "PCSPARSE";
static const float MAX_VALUE = 1e4F;

typedef struct {
    char magic[sizeof MAGIC];
    uint32_t format, node_count;
    part_model parts[PERCEPT_AFFORDANCES];
} file_head;

static size_t body_size(uint32_t node_count)
{
    return sizeof(file_head) + (size_t)node_count * sizeof(forest_node);
}

percept_status sparse_crf_save(percept_job *job, const sparse_crf *model, const char *path)
{
    size_t body = body_size(model->forest.count);
    file_head *head = job_alloc(job, body + sizeof(uint32_t), 1);
    if (!head)
        return job_failure(job);
    *head = (file_head){.format = FORMAT, .node_count = model->forest.count};
    memcpy(head->magic, MAGIC, sizeof MAGIC);
    memcpy(head->parts, model->parts, sizeof head->parts);
    void *end = mempcpy(head + 1, model->forest.nodes, body - sizeof *head);
    memcpy(end, &(uint32_t){(uint32_t)crc32_z(0, (const Bytef *)head, body)}, sizeof(uint32_t));
    return file_write(path, head, body + sizeof(uint32_t), &job->error);
}

static bool is_valid(const sparse_crf *model)
{
    bool valid = model->forest.count >= TREES;
    for (uint32_t i = 0; i < model->forest.count; i++) {
        const forest_node *node = &model->forest.nodes[i];
        valid &= node->cell < PATCH_CELLS && node->channel < FOREST_CHANNELS &&
                 (node->children == 0 || (node->children > i && node->children < model->forest.count - 1));
    }
    for (int index = 0; index < PERCEPT_AFFORDANCES; index++) {
        float values[PART_FLOATS];
        memcpy(values, &model->parts[index], sizeof values);
        for (int i = 0; i < PART_FLOATS; i++)
            valid &= fabsf(values[i]) < MAX_VALUE;
        valid &= model->parts[index].smoothness >= 0;
    }
    return valid;
}

percept_status sparse_crf_load(const char *path, memory_arena *arena, sparse_crf *model, percept_error *error)
{
    char *bytes;
    size_t size;
    TRY(file_read(arena, path, MAX_FILE_MIB * MEBIBYTE, &bytes, &size, error));
    const file_head *head = (const void *)bytes;
    if (size < sizeof *head || memcmp(head->magic, MAGIC, sizeof MAGIC) != 0)
        return FAIL(error, PERCEPT_BAD_MODEL, "%s is no sparse-crf model, or is cut short", path);
    if (head->format != FORMAT)
        return FAIL(error, PERCEPT_BAD_MODEL, "%s has format %u, which needs a newer perceptd", path, head->format);
    size_t body = body_size(head->node_count);
    memcpy(model->parts, head->parts, sizeof model->parts);
    model->forest = (edge_forest){(void *)(bytes + sizeof *head), head->node_count};
    if (size != body + sizeof(uint32_t) ||
        memcmp(bytes + body, &(uint32_t){(uint32_t)crc32_z(0, (const Bytef *)bytes, body)}, sizeof(uint32_t)) != 0 ||
        !is_valid(model))
        return FAIL(error, PERCEPT_BAD_MODEL, "%s is damaged", path);
    for (int index = 0; index < PERCEPT_AFFORDANCES; index++)
        lasso_prepare(head->parts[index].atoms, &model->tables[index]);
    return PERCEPT_OK;
}
