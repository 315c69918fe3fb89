/* Prints the grasps in a picture, with no daemon. */
#include <percept/grasp.h>
#include <stdio.h>

/* Usage: grasps MODEL_FOLDER PICTURE */
int main(int argc, char **argv)
{
    static char bytes[1 << 24];
    FILE *picture = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (!picture)
        return 2;
    percept_file file = {.bytes = bytes, .size = fread(bytes, 1, sizeof bytes, picture)};
    fclose(picture);

    percept_grasp_model *model;
    percept_error error;
    if (percept_grasp_model_load(argv[1], NULL, &model, &error) != PERCEPT_OK) {
        fprintf(stderr, "%s\n", error.detail);
        return 1;
    }
    percept_job *job = percept_job_create(NULL); /* one for each frame; it owns the results */
    percept_frame frame = {0};
    percept_grasps found = {0};
    int failed = !job || percept_image_decode(job, &file, &frame.image) != PERCEPT_OK ||
                 percept_find_grasps(job, model, &frame, &percept_grasp_defaults, &found) != PERCEPT_OK;
    if (failed && job)
        fprintf(stderr, "%s\n", percept_job_error(job)->detail);
    for (int i = 0; i < found.count; i++)
        printf("(%.1f, %.1f) at %.2f rad\n", found.grasps[i].center[0], found.grasps[i].center[1], found.grasps[i].angle);
    percept_job_destroy(job);
    percept_grasp_model_destroy(model);
    return failed;
}
