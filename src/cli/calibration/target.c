#include "cli/cli.h"
#include "core/file.h"
#include "service/calibration/tag_target.h"

#include <stdio.h>

static percept_status print_target(const cli_call *call)
{
    const char *svg;
    TRY(tag_target_svg(call->job, call->options, &svg));
    return fputs(svg, stdout) >= 0 && fflush(stdout) == 0 ? PERCEPT_OK
                                                          : file_unwritable("the output", &call->job->error);
}

const cli_command calibrate_target_command = {
    "calibrate target",
    "",
    "Print a grid of AprilTags as SVG. The default fits A4 or Letter, in landscape.",
    0,
    0,
    (const option_row[]){TAG_TARGET_ROWS(0, "-"), {0}},
    sizeof(tag_target),
    print_target,
};
