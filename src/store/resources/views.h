/* The photographs that teach objects, as rows of state.db. */
#ifndef STORE_RESOURCES_VIEWS_H
#define STORE_RESOURCES_VIEWS_H

#include "store/state.h"

#include <percept/frame.h>

enum { MAX_VIEWS_OF_OBJECT = 100, MAX_VIEWS = 5000 };

/* What is read belongs to the job. */
typedef struct {
    int64_t id;
    const char *object, *created_at;
    const char *digest;     /* of the photograph and the length */
    double length;          /* as in percept_cutout */
    const char *model_hash; /* of the recogniser that gave the descriptor */
    const float *descriptor;
    size_t descriptor_length;
} stored_view;

typedef struct {
    stored_view *views;
    int count;
} view_list;

/* One object's views, oldest first and without descriptors. PERCEPT_NOT_FOUND if the object is not stored. */
percept_status views_of_object(state_store *state, percept_job *job, const char *object, view_list *list);
/* Every view with its descriptor, by object. */
percept_status views_read_all(state_store *state, percept_job *job, view_list *list);
/* The cutout, as a PNG with transparency. PERCEPT_NOT_FOUND if the view is gone. */
percept_status view_read_photograph(state_store *state, percept_job *job, const stored_view *view, percept_file *png);

typedef struct {
    stored_view view; /* gets its id and created_at */
    percept_file photograph;
    view_list renewed; /* other views, whose descriptors are to replace the stored ones */
    bool is_new;       /* or else the object had this very photograph, and the id is that one's */
} view_addition;

/* Creates the object if need be. */
percept_status view_add(state_store *state, percept_job *job, view_addition *addition);
/* An object that has no mesh goes with its last view. */
percept_status view_delete(state_store *state, const stored_view *view, percept_error *error);

#endif
