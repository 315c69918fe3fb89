/* replay CHANGES FILE...: gives a target each file, and then that many seeded changes of it, with no need for
 * libFuzzer. Prints how many of the files themselves were accepted. */
#include "core/file.h"
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void try_changed(const char *bytes, size_t size, uint64_t *seed)
{
    size_t kept = random_next(seed) % 8 ? size : 1 + random_next(seed) % size;
    uint8_t *copy = memcpy(malloc(kept), bytes, kept);
    for (uint64_t left = 1 + random_next(seed) % 3; left > 0; left--) {
        size_t at = random_next(seed) % kept, other = random_next(seed) % kept;
        const uint8_t choices[] = {0, 1, 0x7f, 0xff, copy[at] + 1, copy[at] - 1, copy[other], random_next(seed)};
        copy[at] = choices[random_next(seed) % COUNT_OF(choices)];
    }
    LLVMFuzzerTestOneInput(copy, kept);
    free(copy);
}

int main(int argc, char **argv)
{
    long sound = 0;
    for (int i = 2; i < argc; i++) {
        memory_arena arena = {0};
        char *bytes;
        size_t size;
        uint64_t seed = i;
        if (file_read(&arena, argv[i], MEBIBYTE, &bytes, &size, &(percept_error){0}) != PERCEPT_OK)
            abort();
        fuzz_accepted = 0;
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
        sound += fuzz_accepted;
        for (long left = size > 0 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
            try_changed(bytes, size, &seed);
        arena_clear(&arena);
    }
    printf("%ld\n", sound);
    return EXIT_SUCCESS;
}
