#include "nn/runtime_library.h"

#include "core/error.h"
#include "nn/nn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { API_VERSION = 16, LOG_ERRORS = 3 };

const char *const nn_provider_names[] = {"cpu", "cuda", "tensorrt", NULL};

static const char *const provider_symbols[] = {"OrtSessionOptionsAppendExecutionProvider_CPU",
                                               "OrtSessionOptionsAppendExecutionProvider_CUDA",
                                               "OrtSessionOptionsAppendExecutionProvider_Tensorrt"};

typedef struct {
    void *const *(*table)(uint32_t version);
    const char *(*version)(void);
} api_base;

void nn_forbid_telemetry(void)
{
    setenv("ORT_DISABLE_TELEMETRY", "1", false);
}

percept_status runtime_check(const runtime_library *library, ort_status *outcome, percept_error *error)
{
    if (!outcome)
        return PERCEPT_OK;
    const char *message = library->error_message(outcome);
    error_set(error, PERCEPT_BAD_MODEL, "ONNX Runtime: %s", message);
    for (char *c = error->detail; (c = strchr(c, '\n'));)
        *c = ' ';
    library->release_status(outcome);
    return PERCEPT_BAD_MODEL;
}

static percept_status start(runtime_library *library, percept_error *error)
{
    const char *path = getenv("PERCEPT_ONNXRUNTIME");
    nn_forbid_telemetry();
    if (!(library->handle = dlopen(path && *path ? path : "libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL)))
        return FAIL(error, PERCEPT_BAD_MODEL, "%s; install ONNX Runtime, or give its path in PERCEPT_ONNXRUNTIME",
                    dlerror());
    const api_base *(*base)(void) = dlsym(library->handle, "OrtGetApiBase");
    void *const *table = base ? base()->table(API_VERSION) : NULL;
    if (!table)
        return FAIL(error, PERCEPT_BAD_MODEL, "the library is not ONNX Runtime 1.%d or later", API_VERSION);
#define ORT_TAKE(place, result, name, parameters) library->name = table[place];
    ORT_FUNCTIONS(ORT_TAKE)
    TRY(runtime_check(library, library->default_allocator(&library->allocator), error));
    TRY(runtime_check(library, library->describe_cpu_memory(0, 0, &library->cpu_memory), error));
    return runtime_check(library, library->create_environment(LOG_ERRORS, "perceptd", &library->environment), error);
}

percept_status runtime_library_open(const runtime_library **library, percept_error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static runtime_library only;
    pthread_mutex_lock(&lock);
    percept_status status = only.environment ? PERCEPT_OK : start(&only, error);
    pthread_mutex_unlock(&lock);
    *library = &only;
    return status;
}

percept_status runtime_add_provider(const runtime_library *library, ort_options *options, int provider,
                                    percept_error *error)
{
    ort_status *(*append)(ort_options *, int) = dlsym(library->handle, provider_symbols[provider - 1]);
    if (!append)
        return FAIL(error, PERCEPT_BAD_MODEL, "this build of ONNX Runtime has no %s provider",
                    nn_provider_names[provider - 1]);
    /* The first GPU; for the CPU, no arena, which would keep the largest frame's memory for good. */
    return runtime_check(library, append(options, 0), error);
}
