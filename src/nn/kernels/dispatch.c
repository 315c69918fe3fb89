#include "core/common.h"
#include "nn/kernels/kernels.h"

#include <string.h>
#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

extern const nn_kernels nn_floats_portable, nn_kernels_portable, nn_dot_kernels_portable, nn_floats_avx2,
    nn_kernels_avx2, nn_dot_kernels_avx2, nn_floats_avx512, nn_kernels_avx512, nn_dot_kernels_avx512;

const char *const nn_kernel_names[] = {"auto",   "float32",     "portable", "avx2", "avx2-vnni",
                                       "avx512", "avx512-vnni", "arm-dot",  NULL};

typedef struct {
    bool runs;
    const nn_kernels *kernels, *floats;
} kernel_set;

const nn_kernels *nn_kernels_named(const char *name)
{
#ifdef __x86_64__
    unsigned features, unused;
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
    bool avx_vnni = __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) && features & bit_AVXVNNI;
#endif
    /* The fastest first. */
    const kernel_set sets[] = {
#if defined(__x86_64__)
        {avx512 && __builtin_cpu_supports("avx512vnni"), &nn_dot_kernels_avx512, &nn_floats_avx512},
        {avx512, &nn_kernels_avx512, &nn_floats_avx512},
        {avx2 && avx_vnni, &nn_dot_kernels_avx2, &nn_floats_avx2},
        {avx2, &nn_kernels_avx2, &nn_floats_avx2},
#elif defined(__aarch64__)
        {getauxval(AT_HWCAP) & HWCAP_ASIMDDP, &nn_dot_kernels_portable, &nn_floats_portable},
#endif
        /* Portable integers are slower than floats, so they run only when they are asked for. */
        {true, &nn_floats_portable, &nn_floats_portable},
        {true, &nn_kernels_portable, &nn_floats_portable},
    };
    for (const kernel_set *set = sets; set < sets + COUNT_OF(sets); set++) {
        if (set->runs && strcmp(name, set->floats->name) == 0)
            return set->floats;
        if (set->runs && (strcmp(name, "auto") == 0 || strcmp(name, set->kernels->name) == 0))
            return set->kernels;
    }
    return NULL;
}
