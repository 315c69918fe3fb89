/* model.json, which makes a folder a model. docs/reference/models.md gives the format. */
#ifndef MODEL_MANIFEST_H
#define MODEL_MANIFEST_H

#include "core/digest.h"
#include "core/text.h"

#include <cJSON.h>
#include <percept/error.h>

/* A file that `percept pull` fetches into the model's folder. `repository` is empty if there is none. */
typedef struct {
    char repository[2 * NAME_SIZE], revision[NAME_SIZE], file[NAME_SIZE];
    char sha256[DIGEST_SIZE];
    size_t bytes;
} hub_weights;

/* How a place model's weights also tell taught objects apart. `side` is 0 if it does not. */
typedef struct {
    char layer[128];      /* the value in the graph whose cells are the features */
    int channels, side;   /* of that, and of the square that the network is shown */
    double colour_weight; /* of the colours' similarity; the features' has the rest */
    double min_similarity, min_margin;
} recognition_settings;

typedef struct {
    char task[NAME_SIZE];
    char description[256];
    char caveat[NAME_SIZE]; /* of a cell's model: what every answer should say after its name */
    bool is_default;
    bool is_demonstration; /* acts only when a request names it */
    bool is_sparse_crf;    /* an affordance model with no network, and so no input */
    bool finds_instances;  /* a segmenter that tells objects of any kind apart, and knows no classes */
    char layer[128];       /* the graph's value to stop at, or empty */
    hub_weights weights;
    recognition_settings recognition;
    int provider, runtime_threads;    /* as in nn_settings */
    int input_width, input_height;    /* frames are stretched to this size or, if it is 0, */
    int input_pixels, input_multiple; /* scaled to about this area and padded to a multiple of this */
    double mean[3], deviation[3];     /* of each channel, on a scale of 0 to 1 */
    bool is_bgr, is_channels_last;    /* the graph's ports, where they are not RGB and NCHW */
    bool takes_depth;                 /* of a grasp network; one for affordances always does */
    double max_cell_metres;           /* the coarsest pixel that an affordance network was trained on, or 0 */
} model_manifest;

/* A folder without model.json gives PERCEPT_NOT_FOUND. */
percept_status manifest_read(const char *folder, model_manifest *manifest, percept_error *error);

/* Hands the JSON to a task that has fields of its own. A refusal gets the file's path, and PERCEPT_BAD_MODEL. */
typedef percept_status manifest_visitor(const cJSON *json, void *context, percept_error *error);
percept_status manifest_visit(const char *folder, manifest_visitor *visit, void *context, percept_error *error);

/* The folder of the shipped models: `models` beside the program in a build tree, or else the installed one. */
void manifest_shipped_folder(char *path, size_t size);

#endif
