#include "cli/eval/plot.h"

#include "core/common.h"
#include "core/file.h"

#include <stdio.h>
#include <string.h>

enum { LEFT = 58, TOP = 36, WIDTH = 380, HEIGHT = 260, TICKS = 5, LEGEND_TOP = TOP + HEIGHT + 62, LEGEND_ROW = 18 };

/* Names come from users' folders, so markup in them is escaped. */
static void put_text(FILE *file, double x, double y, const char *attributes, const char *text)
{
    fprintf(file, "<text x=\"%.0f\" y=\"%.0f\" %s>", x, y, attributes);
    for (; *text; text++)
        fprintf(file, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
    fputs("</text>\n", file);
}

static void put_axes(FILE *file, const plot *chart)
{
    for (int tick = 0; tick <= TICKS; tick++) {
        double share = (double)tick / TICKS, x = LEFT + share * WIDTH, y = TOP + (1 - share) * HEIGHT;
        char number[32];
        fprintf(file, "<path d=\"M%.0f %dv%dM%d %.0fh%d\" stroke=\"#ddd\"/>\n", x, TOP, HEIGHT, LEFT, y, WIDTH);
        snprintf(number, sizeof number, "%g", share * chart->x_max);
        put_text(file, x, TOP + HEIGHT + 17, "text-anchor=\"middle\"", number);
        snprintf(number, sizeof number, "%g", share);
        put_text(file, LEFT - 7, y + 4, "text-anchor=\"end\"", number);
    }
    put_text(file, LEFT, TOP - 14, "font-weight=\"bold\"", chart->title);
    put_text(file, LEFT + WIDTH / 2.0, TOP + HEIGHT + 37, "text-anchor=\"middle\"", chart->x_name);
    put_text(file, -(TOP + HEIGHT / 2.0), 18, "text-anchor=\"middle\" transform=\"rotate(-90)\"", chart->y_name);
}

percept_status plot_save(const plot *chart, const char *path, percept_error *error)
{
    /* Okabe and Ito's colours, which stay apart under colour blindness. */
    static const char *const palette[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"};
    FILE *file = fopen(path, "we");
    if (!file)
        return file_unwritable(path, error);
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" "
            "font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            LEFT + WIDTH + 22, LEGEND_TOP + LEGEND_ROW * chart->line_count);
    put_axes(file, chart);
    for (int i = 0; i < chart->line_count; i++) {
        const plot_line *line = &chart->lines[i];
        fprintf(file, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s d=\"M%d %dh28",
                palette[line->colour % COUNT_OF(palette)], line->dashed ? " stroke-dasharray=\"5 3\"" : "", LEFT,
                LEGEND_TOP + LEGEND_ROW * i - 4);
        for (size_t k = 0; k < line->count; k++)
            fprintf(file, "%c%.1f %.1f", k ? 'L' : 'M', LEFT + line->x[k] / chart->x_max * WIDTH,
                    TOP + (1 - line->y[k]) * HEIGHT);
        fputs("\"/>\n", file);
        put_text(file, LEFT + 36, LEGEND_TOP + LEGEND_ROW * i, "", line->name);
    }
    fputs("</svg>\n", file);
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? file_unwritable(path, error) : PERCEPT_OK;
}
