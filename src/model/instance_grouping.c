#include "model/instance_grouping.h"

#include "core/job.h"
#include "core/key_table.h"
#include "model/instance_tuning.h"

#include <math.h>

enum { NONE = -1, COST_LEVELS = 2048 };
static const float MAX_SORTED_COST = 4;

typedef struct {
    float parts[INSTANCE_EMBEDDING];
} embedding;

/* A cell on an object, and a node of a union-find forest. */
typedef struct {
    embedding own;
    float object, contact, outline; /* probabilities */
    int parent;
    /* Of a root, for its group: */
    embedding mean;
    int size;
    int partner; /* the group that it would most gladly merge with, or NONE */
    float gain;  /* of that merge */
} node;

typedef struct {
    int a, b;
    float cost;
} cell_link;

typedef struct {
    int *node_at; /* for each cell, or NONE */
    node *nodes;
    int node_count;
    cell_link *links;
    int link_count;
} cell_graph;

static float sigmoid(float logit)
{
    return 1 / (1 + expf(-logit));
}

static float distance(const embedding *a, const embedding *b)
{
    float sum = 0;
    for (int k = 0; k < INSTANCE_EMBEDDING; k++)
        sum += (a->parts[k] - b->parts[k]) * (a->parts[k] - b->parts[k]);
    return sqrtf(sum);
}

/* Bilinear: a cell lies a quarter of the way from its own offset to the next. */
static embedding embedding_at(const instance_outputs *outputs, int u, int v)
{
    int us[] = {u / 2, CLAMP(u + (u % 2 ? 1 : -1), 0, outputs->columns - 1) / 2};
    int vs[] = {v / 2, CLAMP(v + (v % 2 ? 1 : -1), 0, outputs->rows - 1) / 2};
    embedding result = {{0}};
    for (int corner = 0; corner < 4; corner++) {
        int column = us[corner % 2], row = vs[corner / 2];
        const float *offset = outputs->offsets + ((size_t)row * (outputs->stride / 2) + column) * INSTANCE_EMBEDDING;
        float weight = (corner % 2 ? 0.25F : 0.75F) * (corner / 2 ? 0.25F : 0.75F);
        for (int k = 0; k < INSTANCE_EMBEDDING; k++)
            result.parts[k] += weight * offset[k];
        result.parts[0] += weight * PLACE_GAIN * (float)column;
        result.parts[1] += weight * PLACE_GAIN * (float)row;
    }
    return result;
}

static void add_link(cell_graph *graph, int a, int b)
{
    if (b == NONE)
        return;
    const node *first = &graph->nodes[a], *second = &graph->nodes[b];
    float cost = (first->contact + second->contact) / 2 + STEP_WEIGHT * distance(&first->own, &second->own);
    graph->links[graph->link_count++] = (cell_link){a, b, cost};
}

static percept_status build_graph(percept_job *job, const instance_outputs *outputs, cell_graph *graph)
{
    size_t cells = (size_t)outputs->columns * outputs->rows;
    *graph = (cell_graph){job_alloc(job, cells, sizeof(int)), job_alloc(job, cells, sizeof(node)),
                          .links = job_alloc(job, 2 * cells, sizeof(cell_link))};
    if (!graph->node_at || !graph->nodes || !graph->links)
        return job_failure(job);
    int *at = graph->node_at;
    for (int v = 0; v < outputs->rows; v++) {
        for (int u = 0; u < outputs->columns; u++, at++) {
            const float *logits = outputs->logits + ((size_t)v * outputs->stride + u) * INSTANCE_LOGITS;
            *at = logits[LOGIT_OBJECT] > OBJECT_LOGIT ? graph->node_count++ : NONE;
            if (*at == NONE)
                continue;
            embedding own = embedding_at(outputs, u, v);
            graph->nodes[*at] = (node){own,
                                       sigmoid(logits[LOGIT_OBJECT]),
                                       sigmoid(logits[LOGIT_CONTACT]),
                                       sigmoid(logits[LOGIT_OUTLINE]),
                                       *at,
                                       own,
                                       1,
                                       NONE,
                                       0};
            add_link(graph, *at, u > 0 ? at[-1] : NONE);
            add_link(graph, *at, v > 0 ? at[-outputs->columns] : NONE);
        }
    }
    return PERCEPT_OK;
}

static int root_of(node *nodes, int index)
{
    while (nodes[index].parent != index)
        index = nodes[index].parent = nodes[nodes[index].parent].parent;
    return index;
}

static void merge(node *nodes, int a, int b)
{
    int root = nodes[a].size >= nodes[b].size ? a : b;
    node *kept = &nodes[root], *other = &nodes[a + b - root];
    kept->size += other->size;
    for (int k = 0; k < INSTANCE_EMBEDDING; k++)
        kept->mean.parts[k] += (other->mean.parts[k] - kept->mean.parts[k]) * (float)other->size / (float)kept->size;
    other->parent = root;
}

static int cost_level(const cell_link *link)
{
    return (int)MIN(link->cost * (COST_LEVELS / MAX_SORTED_COST), COST_LEVELS - 1);
}

/* Cheapest first, by a counting sort. */
static percept_status sort_links(percept_job *job, cell_graph *graph)
{
    int starts[COST_LEVELS + 1] = {0};
    cell_link *sorted = job_alloc(job, graph->link_count + 1, sizeof *sorted);
    if (!sorted)
        return job_failure(job);
    for (int i = 0; i < graph->link_count; i++)
        starts[cost_level(&graph->links[i]) + 1]++;
    for (int level = 0; level < COST_LEVELS; level++)
        starts[level + 1] += starts[level];
    for (int i = 0; i < graph->link_count; i++)
        sorted[starts[cost_level(&graph->links[i])]++] = graph->links[i];
    job_release(job, graph->links);
    graph->links = sorted;
    return PERCEPT_OK;
}

static void form_fragments(cell_graph *graph)
{
    node *nodes = graph->nodes;
    for (const cell_link *link = graph->links; link < graph->links + graph->link_count; link++) {
        int a = root_of(nodes, link->a), b = root_of(nodes, link->b);
        if (a != b && (MIN(nodes[a].size, nodes[b].size) < FRAGMENT_CELLS ||
                       (link->cost < FRAGMENT_COST && distance(&nodes[a].mean, &nodes[b].mean) < FRAGMENT_DISTANCE)))
            merge(nodes, a, b);
    }
}

static void offer(node *nodes, int a, int b, float gain)
{
    for (int side = 0; side < 2; side++) {
        node *group = &nodes[side ? a : b];
        if (gain > group->gain) {
            group->gain = gain;
            group->partner = side ? b : a;
        }
    }
}

/* Merges the groups that are each other's best offer, and forgets all offers. False if there were none. */
static bool merge_partners(const cell_graph *graph)
{
    bool merged = false;
    node *nodes = graph->nodes;
    for (int i = 0; i < graph->node_count; i++) {
        if (nodes[i].partner > i && nodes[nodes[i].partner].partner == i) {
            merge(nodes, i, nodes[i].partner);
            merged = true;
        }
        nodes[i].partner = NONE;
        nodes[i].gain = 0;
    }
    return merged;
}

typedef struct {
    float contact, length;
} border;

/* Also drops the links that have come to lie within a group. */
static percept_status offer_neighbours(percept_job *job, cell_graph *graph)
{
    node *nodes = graph->nodes;
    int kept = 0;
    for (const cell_link *link = graph->links; link < graph->links + graph->link_count; link++) {
        if (root_of(nodes, link->a) != root_of(nodes, link->b))
            graph->links[kept++] = *link;
    }
    graph->link_count = kept;
    key_table pairs = {.arena = &job->arena, .error = &job->error};
    TRY(key_table_reserve(&pairs, kept + 1));
    border *borders = job_zeroed(job, kept + 1, sizeof *borders);
    if (!borders)
        return job_failure(job);
    for (const cell_link *link = graph->links; link < graph->links + kept; link++) {
        uint64_t a = root_of(nodes, link->a), b = root_of(nodes, link->b);
        border *shared = &borders[key_table_number(&pairs, MIN(a, b) << 32 | MAX(a, b)) - 1];
        shared->contact += MAX(nodes[link->a].contact, nodes[link->b].contact);
        shared->length++;
    }
    for (uint32_t i = 0; i < pairs.count; i++) {
        int a = (int)(pairs.keys[i] >> 32), b = (int)(pairs.keys[i] & UINT32_MAX);
        float contact = borders[i].contact / borders[i].length;
        float thinness = MIN(2 * borders[i].length / (float)MIN(nodes[a].size, nodes[b].size), 1);
        float apart = distance(&nodes[a].mean, &nodes[b].mean);
        offer(nodes, a, b, JOIN_DISTANCE - apart - CONTACT_WEIGHT * contact + SLIVER_BONUS * thinness);
    }
    key_table_release(&pairs);
    job_release(job, borders);
    return job_check(job);
}

static bool is_large_root(const cell_graph *graph, int index)
{
    return graph->nodes[index].parent == index && graph->nodes[index].size >= MIN_CELLS;
}

static percept_status offer_all(percept_job *job, const cell_graph *graph)
{
    int *roots = job_alloc(job, graph->node_count + 1, sizeof *roots), count = 0;
    if (!roots)
        return job_failure(job);
    for (int i = 0; i < graph->node_count; i++) {
        if (!is_large_root(graph, i))
            continue;
        for (int k = 0; k < count; k++)
            offer(graph->nodes, i, roots[k],
                  APART_DISTANCE - distance(&graph->nodes[i].mean, &graph->nodes[roots[k]].mean));
        roots[count++] = i;
    }
    job_release(job, roots);
    return job_check(job);
}

/* Keeps the groups that are large and sure enough. */
static percept_status number_groups(percept_job *job, const cell_graph *graph, instance_map *cells)
{
    node *nodes = graph->nodes;
    struct {
        float score, outline;
    } *sums = job_zeroed(job, graph->node_count + 1, sizeof *sums);
    uint16_t *number_of = job_zeroed(job, graph->node_count + 1, sizeof *number_of);
    cells->instances = job_alloc(job, graph->node_count / MIN_CELLS + 1, sizeof *cells->instances);
    cells->numbers = job_alloc(job, (size_t)cells->width * cells->height, sizeof *cells->numbers);
    if (!sums || !number_of || !cells->instances || !cells->numbers)
        return job_failure(job);
    for (int i = 0; i < graph->node_count; i++) {
        int root = root_of(nodes, i);
        sums[root].outline += nodes[i].outline;
        sums[root].score += nodes[i].object * sigmoid(SAME_LOGIT - distance(&nodes[i].own, &nodes[root].mean));
    }
    for (int i = 0; i < graph->node_count && cells->count < UINT16_MAX; i++) {
        float score = sums[i].score / (float)nodes[i].size, thinness = sums[i].outline / (float)nodes[i].size;
        float least = MIN_SCORE - THIN_ALLOWANCE * thinness * thinness;
        if (is_large_root(graph, i) && score >= least) {
            cells->instances[cells->count++] = (instance){.score = score};
            number_of[i] = (uint16_t)cells->count;
        }
    }
    for (size_t i = 0; i < (size_t)cells->width * cells->height; i++)
        cells->numbers[i] = graph->node_at[i] == NONE ? 0 : number_of[root_of(nodes, graph->node_at[i])];
    job_release(job, sums);
    job_release(job, number_of);
    return PERCEPT_OK;
}

percept_status instances_group(percept_job *job, const instance_outputs *outputs, instance_map *cells)
{
    cell_graph graph;
    TRY(build_graph(job, outputs, &graph));
    TRY(sort_links(job, &graph));
    form_fragments(&graph);
    do
        TRY(offer_neighbours(job, &graph));
    while (merge_partners(&graph));
    do
        TRY(offer_all(job, &graph));
    while (merge_partners(&graph));
    *cells = (instance_map){.width = outputs->columns, .height = outputs->rows};
    TRY(number_groups(job, &graph, cells));
    job_release(job, graph.node_at);
    job_release(job, graph.nodes);
    job_release(job, graph.links);
    return PERCEPT_OK;
}
