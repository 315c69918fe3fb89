/* Line charts as SVG files. The y axis runs from 0 to 1. */
#ifndef CLI_EVAL_PLOT_H
#define CLI_EVAL_PLOT_H

#include <percept/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    int colour; /* an index into a fixed palette */
    bool dashed;
    const double *x, *y;
    size_t count;
} plot_line;

typedef struct {
    const char *title, *x_name, *y_name;
    double x_max;
    const plot_line *lines;
    int line_count;
} plot;

percept_status plot_save(const plot *chart, const char *path, percept_error *error);

#endif
