#include "tasks/pose/voting.h"

#include "core/pool.h"
#include "geometry/float_vector.h"

enum { MAX_PARTS = 16, CELL = 16, SPAN = 256 };
enum { OWN_INSTANCE, NEARBY, FARTHER, STEPS };
enum { MIN_NEW_PAIRS = 6, MAX_PAIRS = 500, MASK_LABEL = 1 << 16 }; /* pairs in a step */

typedef struct {
    percept_job *job;
    const ppf_table *table;
    const search_frame *frame;
    scene_surfel *surfels; /* by their square of the picture, row by row, like the next two */
    float *points[3];
    int *labels;
    int *starts, columns, rows, count;
    int *references, reference_count;
    ppf_accumulator *accumulators; /* for each part, like the next */
    const surfel **partners;       /* STEPS lists, each with room for every surfel */
    vote_peak *peaks;
} hough_voting;

static int label_of(const search_frame *frame, int pixel)
{
    return frame->flags[pixel] & PIXEL_IN_MASK ? MASK_LABEL : frame->instance_of ? frame->instance_of[pixel] : 0;
}

static int cell_of(const hough_voting *voting, int pixel)
{
    return pixel / voting->frame->view.width / CELL * voting->columns + pixel % voting->frame->view.width / CELL;
}

static void sort_into_cells(hough_voting *voting, const scene_samples *samples)
{
    for (int i = 0; i < samples->count; i++)
        voting->starts[cell_of(voting, samples->surfels[i].pixel) + 2]++;
    for (int cell = 0; cell < voting->columns * voting->rows; cell++)
        voting->starts[cell + 2] += voting->starts[cell + 1];
    for (const scene_surfel *item = samples->surfels; item < samples->surfels + samples->count; item++) {
        int at = voting->starts[cell_of(voting, item->pixel) + 1]++;
        voting->surfels[at] = *item;
        voting->labels[at] = label_of(voting->frame, item->pixel);
        VEC3F_STORE(voting->points, at, vec3_narrow(item->surfel.point));
    }
}

/* How much a surfel deserves to be a reference point. A small mask, such as a click, lends its claim to what is near.
 */
static double reference_weight(const search_frame *frame, const scene_surfel *sample)
{
    int label = label_of(frame, sample->pixel);
    if (sample->is_contour)
        return 0;
    if (!frame->masked)
        return label || !frame->instance_of ? 1 : BACKGROUND_REFERENCES;
    const percept_box *box = &frame->mask_box;
    double across = frame->diameter * frame->view.camera.fx / frame->range;
    int row = sample->pixel / frame->view.width, column = sample->pixel % frame->view.width;
    return label == MASK_LABEL ||
           (MAX(box->width, box->height) < across / 2 &&
            hypot(column - box->u - box->width / 2.0, row - box->v - box->height / 2.0) < across / 4);
}

static void choose_references(hough_voting *voting, search_round round)
{
    const search_frame *frame = voting->frame;
    double total = 0, due = fmod(0.5 + 0.618 * round.number, 1),
           across = frame->diameter * frame->view.camera.fx / frame->range;
    for (int i = 0; i < voting->count; i++)
        total += reference_weight(frame, &voting->surfels[i]);
    double most = frame->masked
                      ? MIN(MAX_MASK_REFERENCES * MAX(frame->mask_area / (across * across), 1), MAX_REFERENCES)
                      : MAX_REFERENCES;
    double density = MIN(round.effort * most / MAX(total, 1), frame->masked ? 1 : 0.5);
    for (int i = 0; i < voting->count && voting->reference_count < MAX_REFERENCES; i++) {
        if ((due += density * reference_weight(frame, &voting->surfels[i])) < 1)
            continue;
        due--;
        voting->references[voting->reference_count++] = i;
    }
}

VECTORISED static void gather_partners(const hough_voting *voting, int reference, const surfel **lists,
                                       int counts[STEPS])
{
    const search_frame *frame = voting->frame;
    const vec3f from = VEC3F_AT(voting->points, reference);
    const float squared = (float)(frame->diameter * frame->diameter);
    const float near = (float)(NEAR_PAIRS * NEAR_PAIRS) * squared, far = (float)(FAR_PAIRS * FAR_PAIRS) * squared;
    const int cell = cell_of(voting, voting->surfels[reference].pixel), row = cell / voting->columns,
              column = cell % voting->columns, label = voting->labels[reference] ? voting->labels[reference] : -1;
    const int reach =
        (int)MIN(0.85 * frame->diameter * frame->view.camera.fx / from.z / CELL + 1, voting->columns + voting->rows);
    const surfel **own = lists, **nearby = own + voting->count, **farther = nearby + voting->count;
    for (int j = MAX(row - reach, 0); j <= MIN(row + reach, voting->rows - 1); j++) {
        const int *starts = voting->starts + (ptrdiff_t)j * voting->columns;
        for (int first = starts[MAX(column - reach, 0)], end = starts[MIN(column + reach + 1, voting->columns)];
             first < end; first += SPAN) {
            int belongs[STEPS][SPAN], count = MIN(end - first, SPAN);
            for (int i = 0; i < count; i++) {
                vec3f gap = vec3f_subtract(VEC3F_AT(voting->points, first + i), from);
                float distance = vec3f_dot(gap, gap);
                int is_own = voting->labels[first + i] == label;
                belongs[OWN_INSTANCE][i] = is_own & (distance < squared);
                belongs[NEARBY][i] = !is_own & (distance < near);
                belongs[FARTHER][i] = !is_own & (distance >= near) & (distance < far);
            }
            const scene_surfel *other = voting->surfels + first;
            for (int i = 0; i < count; i++) {
                *own = *nearby = *farther = &other[i].surfel;
                own += belongs[OWN_INSTANCE][i];
                nearby += belongs[NEARBY][i];
                farther += belongs[FARTHER][i];
            }
        }
    }
    counts[OWN_INSTANCE] = (int)(own - lists);
    counts[NEARBY] = (int)(nearby - lists) - voting->count;
    counts[FARTHER] = (int)(farther - lists) - 2 * voting->count;
}

static void vote_for_references(void *context, pool_part part)
{
    const hough_voting *voting = context;
    ppf_accumulator *accumulator = &voting->accumulators[part.index];
    const surfel **lists = voting->partners + (size_t)part.index * STEPS * voting->count;
    for (int i = part.index; i < voting->reference_count && !voting->job->cancelled; i += part.count) {
        int reference = voting->references[i], counts[STEPS], fresh = 0;
        gather_partners(voting, reference, lists, counts);
        ppf_begin(voting->table, &voting->surfels[reference].surfel, accumulator);
        for (int step = 0; step < (voting->labels[reference] && i % 2 ? FARTHER : STEPS); step++) {
            int count = MIN(counts[step], MAX_PAIRS);
            const surfel **list = lists + (ptrdiff_t)step * voting->count;
            for (int k = 0; k < count && counts[step] > count; k++)
                list[k] = list[(int64_t)k * counts[step] / count];
            ppf_cast_votes(voting->table, list, count, accumulator);
            if ((fresh += count) < MIN_NEW_PAIRS)
                continue;
            ppf_find_peaks(voting->table, accumulator, voting->peaks + (ptrdiff_t)(i * STEPS + step) * PEAKS_PER_VOTE);
            fresh = -count / 4;
        }
    }
}

percept_status vote_for_poses(percept_job *job, const ppf_table *table, const search_frame *frame,
                              const scene_samples *samples, search_round round, vote_peak **peaks, int *count)
{
    int parts = MIN(pool_threads(job->resources.pool), MAX_PARTS), references[MAX_REFERENCES];
    hough_voting voting = {job,
                           table,
                           frame,
                           job_alloc(job, samples->count + 1, sizeof(scene_surfel)),
                           .columns = frame->view.width / CELL + 1,
                           frame->view.height / CELL + 1,
                           samples->count,
                           references};
    voting.starts = job_zeroed(job, (size_t)voting.columns * voting.rows + 2, sizeof *voting.starts);
    voting.accumulators = job_zeroed(job, parts, sizeof *voting.accumulators);
    voting.partners = job_alloc(job, (size_t)parts * STEPS * samples->count + 1, sizeof(const surfel *));
    voting.points[0] = job_alloc(job, samples->count + 1, 3 * sizeof(float));
    voting.labels = job_alloc(job, samples->count + 1, sizeof(int));
    if (!voting.surfels || !voting.points[0] || !voting.labels || !voting.starts || !voting.accumulators ||
        !voting.partners)
        return job_failure(job);
    for (int axis = 1; axis < 3; axis++)
        voting.points[axis] = voting.points[axis - 1] + samples->count;
    sort_into_cells(&voting, samples);
    choose_references(&voting, round);
    *count = voting.reference_count * STEPS * PEAKS_PER_VOTE;
    if (!(*peaks = voting.peaks = job_zeroed(job, *count + 1, sizeof(vote_peak))))
        return job_failure(job);
    pool_run(job->resources.pool, parts, vote_for_references, &voting);
    job_release(job, voting.surfels);
    job_release(job, voting.points[0]);
    job_release(job, voting.labels);
    job_release(job, voting.starts);
    job_release(job, voting.accumulators);
    job_release(job, voting.partners);
    return job_check(job);
}
