#include "core/budget.h"

#include "core/error.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

struct percept_budget {
    size_t capacity;
    atomic_size_t used;
};

percept_budget *percept_budget_create(size_t bytes)
{
    percept_budget *budget = calloc(1, sizeof *budget);
    if (budget)
        budget->capacity = bytes;
    return budget;
}

void percept_budget_destroy(percept_budget *budget)
{
    free(budget);
}

percept_status budget_reserve(percept_budget *budget, size_t bytes, size_t headroom, percept_error *error)
{
    if (!budget)
        return PERCEPT_OK;
    size_t used = atomic_load(&budget->used);
    do {
        if (bytes + headroom > budget->capacity - used)
            return FAIL(error, PERCEPT_BUSY, "other requests hold the memory budget; try again shortly");
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    return PERCEPT_OK;
}

void budget_return(percept_budget *budget, size_t bytes)
{
    if (budget)
        atomic_fetch_sub(&budget->used, bytes);
}

size_t budget_used(const percept_budget *budget)
{
    return budget->used;
}

size_t budget_capacity(const percept_budget *budget)
{
    return budget ? budget->capacity : SIZE_MAX / 2;
}
