#include "server/answer.h"
#include "server/http/reply.h"
#include "server/posted_frame.h"
#include "server/routes/maps.h"
#include "tasks/place/draw.h"

typedef struct {
    int count, exclude_recent, method;
    option_numbers near;
    double radius;
    unsigned include;
} query_options;

enum { METHOD_VERIFIED, METHOD_WORDS };

#define AT(field) offsetof(query_options, field)

static const route_options query_table = {
    (const option_row[]){
        {"count", OPTION_INTEGER, AT(count), "The most candidates to give.", AS_TEXT(PERCEPT_PLACE_DEFAULT_COUNT),
         .min = 1, .max = PERCEPT_PLACE_MAX_COUNT},
        {"exclude_recent", OPTION_INTEGER, AT(exclude_recent),
         "Leave out this many of the newest keyframes, to close loops while mapping.", "0", .min = 0, .max = 1e9},
        {"near", OPTION_NUMBERS, AT(near), "Consider only keyframes whose pose lies within radius of this position.",
         .form = "x,y,z or a pose", .min = -MAX_MAP_COORDINATE, .max = MAX_MAP_COORDINATE, .min_count = 3,
         .max_count = 7},
        {"radius", OPTION_NUMBER, AT(radius), "In metres; goes with near.", .min = 0, .max = MAX_MAP_COORDINATE},
        {"method", OPTION_CHOICE, AT(method),
         "words is the published method: it ranks by L1 score alone, and never gives a match.", "verified",
         .choices = (const char *const[]){"verified", "words", NULL}},
        INCLUDE_ROW(AT(include), "overlay"),
        {0},
    },
    sizeof(query_options),
};

static percept_status read_options(request *req, percept_vector *near, percept_place_options *options)
{
    const query_options *asked = request_options(req, &query_table);
    if ((asked->near.count > 0) != options_given(&req->options, "radius"))
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "near and radius: give both or neither");
    if (asked->near.count == 4 || asked->near.count == 5)
        return JOB_FAIL(req->job, PERCEPT_BAD_OPTION, "near: expected x,y,z or a pose, not %d numbers",
                        asked->near.count);
    *near = (percept_vector){asked->near.values[0], asked->near.values[1], asked->near.values[2]};
    *options = (percept_place_options){asked->count, asked->exclude_recent, asked->near.count ? near : NULL,
                                       asked->radius, asked->method == METHOD_WORDS};
    return PERCEPT_OK;
}

/* A candidate that was deleted since the search gets an id of 0. */
static percept_status read_candidates(percept_job *job, place_map *map, percept_places *found, keyframe *facts,
                                      percept_image *first)
{
    for (int i = 0; i < found->count; i++) {
        percept_file jpeg;
        percept_status status = map_keyframe(map, job, found->candidates[i].id, &facts[i]);
        if (status == PERCEPT_OK && i == 0 && (status = map_thumbnail(map, job, facts[i].id, &jpeg)) == PERCEPT_OK &&
            (status = percept_image_decode(job, &jpeg, first)) == PERCEPT_BAD_FILE) {
            *first = (percept_image){0}; /* the answer does not depend on its picture */
            status = PERCEPT_OK;
        }
        if (status != PERCEPT_NOT_FOUND) {
            TRY(status);
            continue;
        }
        facts[i].id = 0;
        if (i == 0)
            found->verdict = PERCEPT_PLACE_NO_CANDIDATE;
    }
    return PERCEPT_OK;
}

static cJSON *findings_of(const char *map, const percept_places *found, const keyframe *facts, bool verified)
{
#define VERDICT_NAME(constant, name) name,
    static const char *const reasons[] = {PERCEPT_PLACE_VERDICTS(VERDICT_NAME)};
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "map", map);
    cJSON *list = cJSON_AddArrayToObject(json, "candidates");
    for (int i = 0; i < found->count; i++) {
        if (facts[i].id == 0)
            continue;
        cJSON *candidate = json_add(list, NULL, cJSON_CreateObject());
        maps_add_keyframe(candidate, &facts[i]);
        json_add_rounded(candidate, "score", found->candidates[i].score, SCORE_DECIMALS);
        json_add_rounded(candidate, "word_score", found->candidates[i].word_score, SCORE_DECIMALS);
        if (verified)
            json_add_rounded(candidate, "spread", found->candidates[i].spread, SCORE_DECIMALS);
        maps_add_links(candidate, map, facts[i].id);
    }
    json_add(json, "match",
             found->verdict == PERCEPT_PLACE_MATCHED ? cJSON_Duplicate(cJSON_GetArrayItem(list, 0), true)
                                                     : cJSON_CreateNull());
    cJSON_AddStringToObject(json, "reason", reasons[found->verdict]);
    return json;
}

static percept_status search(request *req, shelved_map *entry)
{
    percept_job *job = req->job;
    place_map *map = entry->map;
    percept_vector near;
    percept_place_options options;
    const catalogue_entry *model;
    TRY(read_options(req, &near, &options));
    TRY(maps_find_model(req, entry, &model));
    TRY(posted_images_check(req, PERCEPT_PLACE_MAX_VIEWS));
    percept_view views[PERCEPT_PLACE_MAX_VIEWS];
    percept_frame last = {0};
    percept_image best = {0};
    for (int i = 0; i < req->file_count; i++) {
        job_release(job, last.image.rgb);
        TRY(posted_image_read(req, i, &last));
        TRY(percept_place_describe(job, model->model, map->vocabulary, &last.image, &views[i]));
    }
    percept_places found;
    keyframe facts[PERCEPT_PLACE_MAX_COUNT];
    TRY(percept_find_place(job, model->model, map->index, map_descriptors, map, views, req->file_count, &options,
                           &found));
    TRY(read_candidates(job, map, &found, facts, &best));
    task_answer answer = {"place", model->name, "map",
                          .include = ((const query_options *)request_options(req, &query_table))->include};
    TRY(place_draw(job, &last.image, &best, &found, &answer.drawing));
    return answer_send(req, &answer, findings_of(entry->name, &found, facts, !options.words_only));
}

static percept_status find_place(request *req)
{
    return maps_with_map(req, search);
}

const route place_routes[] = {
    {"POST", "/v1/maps/{map}/query", "findPlace", "Find where in a map a picture was taken.", LANE_PLACE, find_place,
     .options = {&query_table, &picture_table, &patience_table},
     .files =
         (const route_file[]){
             {"image", IMAGE_MEANING " Up to 8, in the order of travel; the answer is for the last.", .repeats = true},
             {0}},
     .reply_schema = "PlaceAnswer", .task = "place"},
    {0},
};
