/* Recent refusals, for the dashboard. They have a history of their own, so that a flood of them pushes out no result.
 */
#ifndef SERVER_REFUSALS_H
#define SERVER_REFUSALS_H

#include "server/server.h"

enum { REFUSAL_HISTORY_BYTES = 512 << 10 };

/* `summary` is the method and the path, and `sent` the reply with its problem document. */
void refusals_note(const request *req, const char *summary, const char *tag, const reply *sent);

#endif
