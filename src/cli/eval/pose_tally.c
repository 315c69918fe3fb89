#include "cli/eval/pose_tally.h"

#include "core/statistics.h"

#include <stdio.h>

static const double MM = 1000, DEGREES = 180 / M_PI;

percept_status pose_tally_start(percept_job *job, size_t instances, pose_tally *tally)
{
    *tally = (pose_tally){.errors = job_alloc(job, instances, sizeof *tally->errors),
                          job_alloc(job, instances, sizeof(double))};
    return tally->errors && tally->scratch ? PERCEPT_OK : job_failure(job);
}

/* 0 if the pose itself is right, an alternative's number from 1, or -1. */
static int right_choice(const scored_object *object, const percept_instance *item, const percept_pose *truth,
                        pose_errors *errors)
{
    for (int choice = 0; choice <= item->alternative_count; choice++) {
        *errors = pose_errors_of(object, choice ? &item->alternatives[choice - 1].pose : &item->pose, truth);
        if (errors->is_right)
            return choice;
    }
    return -1;
}

static void print_line(const bop_frame *frame, int object, const char *outcome, const percept_instance *item,
                       const pose_errors *errors)
{
    printf("%06d/%06d\t" BOP_OBJECT_NAME "\t%-11s", frame->scene_number, frame->number, object, outcome);
    if (item)
        printf("\tscore %.3f\tvisible %.2f\t%d alternatives", item->score, item->visible, item->alternative_count);
    if (errors)
        printf("\tADD %.1f mm\tADD-S %.1f mm", MM * errors->add, MM * errors->add_s);
    putchar('\n');
}

static void match_instance(pose_tally *tally, const scored_object *object, const bop_frame *frame, int instance,
                           const percept_instances *found, bool *used, bool print_each)
{
    tally->instances++;
    for (int i = 0; i < found->count; i++) {
        pose_errors *errors = &tally->errors[tally->right];
        int choice =
            used[i] ? -1 : right_choice(object, &found->instances[i], &frame->instances[instance].pose, errors);
        if (choice < 0)
            continue;
        used[i] = true;
        tally->right++;
        tally->first_right += choice == 0;
        if (print_each)
            print_line(frame, object->number, choice ? "alternative" : "right", &found->instances[i], errors);
        return;
    }
    if (print_each)
        print_line(frame, object->number, "missed", NULL, NULL);
}

void pose_tally_add(pose_tally *tally, const scored_object *object, const bop_frame *frame, int instance,
                    const percept_instances *found, bool print_each)
{
    bool used[PERCEPT_POSE_MAX_COUNT] = {0};
    int before = tally->instances;
    tally->requests++;
    for (int i = 0; i < frame->instance_count; i++) {
        if (instance >= 0 ? i == instance : frame->instances[i].object == object->number)
            match_instance(tally, object, frame, i, found, used, print_each);
    }
    bool absent = tally->instances == before;
    tally->absent_requests += absent;
    tally->absent_answered += absent && found->count > 0;
    for (int i = 0; i < found->count; i++) {
        bool flagged = found->instances[i].alternative_count > 0;
        tally->ambiguous += !absent && flagged;
        tally->unflagged_wrong += !absent && !flagged && !used[i];
        if (print_each && !used[i])
            print_line(frame, object->number, absent ? "absent" : "wrong", &found->instances[i], NULL);
    }
}

static void print_share(const char *label, int count, int total)
{
    printf("%-32s %5d  %5.1f%%\n", label, count, 100.0 * count / MAX(total, 1));
}

void pose_tally_print(const pose_tally *tally)
{
    static const char *const names[] = {"ADD, mm",   "ADD-S, mm",     "shift, mm", "  along x", "  along y",
                                        "  along z", "turn, degrees", "  about x", "  about y", "  about z"};
    printf("%d instances, at %.0f ms a request\n\n", tally->instances, tally->milliseconds / MAX(tally->requests, 1));
    print_share("right, alternatives included", tally->right, tally->instances);
    print_share("right at the first pose", tally->first_right, tally->instances);
    print_share("flagged ambiguous", tally->ambiguous, tally->instances);
    print_share("wrong and not flagged", tally->unflagged_wrong, tally->instances);
    if (tally->absent_requests > 0)
        print_share("absent, yet given a pose", tally->absent_answered, tally->absent_requests);
    if (tally->right > 0)
        printf("\n%-22s %8s %8s\n", "of the right poses", "median", "mean");
    for (size_t row = 0; row < COUNT_OF(names) && tally->right > 0; row++) {
        double sum = 0;
        for (int i = 0; i < tally->right; i++) {
            vec3 shift = vec3_scale(tally->errors[i].shift, MM), turn = vec3_scale(tally->errors[i].turn, DEGREES);
            const double values[] = {MM * tally->errors[i].add,
                                     MM * tally->errors[i].add_s,
                                     vec3_length(shift),
                                     shift.x,
                                     shift.y,
                                     shift.z,
                                     vec3_length(turn),
                                     turn.x,
                                     turn.y,
                                     turn.z};
            sum += tally->scratch[i] = fabs(values[row]);
        }
        printf("%-22s %8.2f %8.2f\n", names[row], median(tally->scratch, tally->right), sum / tally->right);
    }
}
