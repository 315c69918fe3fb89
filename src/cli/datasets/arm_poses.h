/* poses.csv: each row has a picture's name and the pose of the arm when it was taken. */
#ifndef CLI_DATASETS_ARM_POSES_H
#define CLI_DATASETS_ARM_POSES_H

#include "core/job.h"
#include "geometry/pose_format.h"

#include <percept/frame.h>

enum { MAX_ARM_POSES = 200 };

typedef struct {
    const char *picture;
    percept_pose pose;
    int line;
} arm_pose;

typedef struct {
    arm_pose rows[MAX_ARM_POSES];
    int count;
} arm_poses;

/* `format` is one of geometry/pose_format.h. */
percept_status arm_poses_parse(percept_job *job, const percept_file *file, int format, arm_poses *poses);

#endif
