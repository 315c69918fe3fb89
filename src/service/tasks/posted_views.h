/* For a route that takes several depth frames, each with its own camera or robot_pose. */
#ifndef SERVICE_TASKS_POSTED_VIEWS_H
#define SERVICE_TASKS_POSTED_VIEWS_H

#include "service/posted_frame.h"

enum { MAX_POSTED_VIEWS = 8 };

/* The route lists this table before the picture and geometry tables, whose rows of the same names it stands in for. */
extern const option_table views_table;

/* An `image` goes with the first one's camera. The frames belong to the request's job. */
percept_status posted_views_read(request *req, percept_frame frames[MAX_POSTED_VIEWS], int *count);

/* For a request with no depth: passes its one `camera` on to the picture table. */
percept_status posted_views_keep_one(request *req);

#endif
