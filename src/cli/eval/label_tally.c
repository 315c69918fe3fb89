#include "cli/eval/label_tally.h"

#include <inttypes.h>
#include <stdio.h>

void tally_add(label_tally *tally, const uint8_t *truth, const uint8_t *found, size_t pixels)
{
    for (size_t begin = 0, end; begin < pixels; begin = end) {
        for (end = begin + 1; end < pixels && truth[end] == truth[begin] && found[end] == found[begin];)
            end++;
        if (truth[begin] == LABEL_VOID)
            continue;
        tally->truth[truth[begin]] += end - begin;
        tally->found[found[begin]] += end - begin;
        tally->both[found[begin]] += truth[begin] == found[begin] ? end - begin : 0;
    }
}

static uint64_t either(const label_tally *tally, int label)
{
    return tally->truth[label] + tally->found[label] - tally->both[label];
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

double tally_iou(const label_tally *tally, int label)
{
    return share(tally->both[label], either(tally, label));
}

double tally_mean_iou(const label_tally *tally)
{
    double sum = 0, classes = 0;
    for (int label = 0; label < LABEL_VOID; label++) {
        sum += tally_iou(tally, label);
        classes += either(tally, label) > 0;
    }
    return classes > 0 ? sum / classes : 0;
}

void tally_print(const label_tally *tally, const percept_segment_model *model)
{
    uint64_t right = 0, all = 0;
    double accuracies = 0, present = 0;
    printf("%-24s %10s %9s %7s\n", "class", "pixels", "accuracy", "IoU");
    for (int label = 0; label < percept_segment_class_count(model); label++) {
        double accuracy = share(tally->both[label], tally->truth[label]);
        printf("%-24s %10" PRIu64, percept_segment_class_name(model, label), tally->truth[label]);
        if (either(tally, label) > 0)
            printf(" %9.4f %7.4f", accuracy, tally_iou(tally, label));
        putchar('\n');
        right += tally->both[label];
        all += tally->truth[label];
        accuracies += accuracy;
        present += tally->truth[label] > 0;
    }
    printf("\npixel accuracy       %.4f\n", share(right, all));
    printf("mean pixel accuracy  %.4f\n", present > 0 ? accuracies / present : 0);
    printf("mean IoU             %.4f\n", tally_mean_iou(tally));
}
