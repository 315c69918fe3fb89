#ifndef CORE_BUDGET_H
#define CORE_BUDGET_H

#include <percept/job.h>

/* Takes `bytes` if `headroom` more would still be free. A NULL budget allows everything. */
percept_status budget_reserve(percept_budget *budget, size_t bytes, size_t headroom, percept_error *error);
void budget_return(percept_budget *budget, size_t bytes);
size_t budget_used(const percept_budget *budget);
size_t budget_capacity(const percept_budget *budget);

#endif
