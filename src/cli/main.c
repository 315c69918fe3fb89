/* percept: the command-line side of perceptd. */
#include "cli/cli.h"
#include "core/arguments.h"
#include "core/json_write.h"
#include "core/log.h"
#include "nn/nn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { EXIT_USAGE = 2 };

static const cli_command *const commands[] = {&pull_command,
                                              &train_vocabulary_command,
                                              &reindex_command,
                                              &backup_command,
                                              &restore_command,
                                              &sync_command,
                                              &camera_command,
                                              &object_command,
                                              &calibrate_target_command,
                                              &calibrate_hand_eye_command,
                                              &calibrate_model_command,
                                              &eval_grasp_command,
                                              &eval_place_command,
                                              &eval_segment_command,
                                              &eval_pose_command,
                                              &train_collision_command,
                                              &eval_collision_command,
                                              &train_affordance_command,
                                              &eval_affordance_command,
                                              &eval_tools_command,
                                              &tune_crf_command,
                                              &infer_command,
                                              &bench_command};

typedef struct {
    int threads, kernels;
} common_options;

static const option_row common_rows[] = {
    {"threads", OPTION_INTEGER, offsetof(common_options, threads), "Cores to compute on. Default: all.", .min = 1,
     .max = 64},
    {"kernels", OPTION_CHOICE, offsetof(common_options, kernels), "The vector code to run.", "auto",
     .choices = nn_kernel_names},
    {0},
};

/* How many of the words spell the command's name, or 0 if they do not. */
static int words_in_name(const cli_command *command, int count, char **words)
{
    const char *name = command->name;
    for (int used = 0; used < count; used++) {
        size_t length = strcspn(name, " ");
        if (strlen(words[used]) != length || strncmp(words[used], name, length) != 0)
            return 0;
        if (!name[length])
            return used + 1;
        name += length + 1;
    }
    return 0;
}

static void list_commands(FILE *stream)
{
    fputs("Usage: percept COMMAND [FLAG]...\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %s %s\n        %s\n", commands[i]->name, commands[i]->operands, commands[i]->summary);
    fputs("\n`percept COMMAND --help` lists a command's flags.\n", stream);
}

static percept_status run(const cli_command *command, percept_job *job, int count, char **words)
{
    common_options common = {.threads = (int)MIN(uv_available_parallelism(), 64)};
    option_set set = {.arena = &job->arena, .error = &job->error};
    void *options = job_zeroed(job, 1, command->options_size);
    TRY(options ? options_add(&set, command->rows, options) : job_failure(job));
    TRY(options_add(&set, common_rows, &common));
    TRY(arguments_parse(&set, &count, words));
    if (count < command->min_words || count > command->max_words)
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "usage: percept %s %s", command->name, command->operands);
    if (!nn_kernels_named(nn_kernel_names[common.kernels]))
        return JOB_FAIL(job, PERCEPT_BAD_OPTION, "kernels: this processor cannot run %s",
                        nn_kernel_names[common.kernels]);
    if (!(job->resources.pool = percept_pool_create(common.threads)))
        return JOB_FAIL(job, PERCEPT_NO_MEMORY, "cannot start %d threads", common.threads);
    percept_status status =
        command->run(&(cli_call){job, options, &set, words, count, nn_kernel_names[common.kernels]});
    percept_pool_destroy(job->resources.pool);
    return status;
}

static int perform(const cli_command *command, int count, char **words)
{
    if (arguments_ask_for_help(count, words)) {
        printf("Usage: percept %s %s [FLAG]...\n%s\n\n", command->name, command->operands, command->summary);
        arguments_print_help(command->rows);
        arguments_print_help(common_rows);
        return EXIT_SUCCESS;
    }
    arena_keep_freed_memory();
    json_watch_allocations();
    nn_forbid_telemetry();
    percept_job *job = percept_job_create(NULL);
    percept_status status = job ? run(command, job, count, words) : PERCEPT_NO_MEMORY;
    if (status != PERCEPT_OK)
        log_line("%s", job ? job->error.detail : "out of memory");
    percept_job_destroy(job);
    return status == PERCEPT_OK ? EXIT_SUCCESS : status == PERCEPT_BAD_OPTION ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        int used = words_in_name(commands[i], argc - 1, argv + 1);
        if (used > 0)
            return perform(commands[i], argc - 1 - used, argv + 1 + used);
    }
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("percept " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    bool asked = arguments_ask_for_help(argc, argv);
    list_commands(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
