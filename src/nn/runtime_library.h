/* ONNX Runtime's shared library, opened when the first model asks for it. Debian has no header for it, so the few
 * functions that we call are declared here, each with its place in the library's table. Those places never change. */
#ifndef NN_RUNTIME_LIBRARY_H
#define NN_RUNTIME_LIBRARY_H

#include <percept/error.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ort_status ort_status; /* NULL for success */
typedef struct ort_environment ort_environment;
typedef struct ort_options ort_options;
typedef struct ort_session ort_session;
typedef struct ort_value ort_value;
typedef struct ort_shape ort_shape;
typedef struct ort_memory ort_memory;
typedef struct ort_allocator ort_allocator;

enum { ORT_FLOAT32 = 1 };

// clang-format off
#define ORT_FUNCTIONS(X) \
    X(2, const char *, error_message, (const ort_status *)) \
    X(3, ort_status *, create_environment, (int, const char *, ort_environment **)) \
    X(7, ort_status *, create_session, (const ort_environment *, const char *, const ort_options *, ort_session **)) \
    X(9, ort_status *, run, (ort_session *, const void *, const char *const *, const ort_value *const *, size_t, \
                             const char *const *, size_t, ort_value **)) \
    X(10, ort_status *, create_options, (ort_options **)) \
    X(22, ort_status *, set_log_severity, (ort_options *, int)) \
    X(24, ort_status *, set_threads, (ort_options *, int)) \
    X(30, ort_status *, input_count, (const ort_session *, size_t *)) \
    X(31, ort_status *, output_count, (const ort_session *, size_t *)) \
    X(36, ort_status *, input_name, (const ort_session *, size_t, ort_allocator *, char **)) \
    X(37, ort_status *, output_name, (const ort_session *, size_t, ort_allocator *, char **)) \
    X(49, ort_status *, wrap_tensor, (const ort_memory *, void *, size_t, const int64_t *, size_t, int, ort_value **)) \
    X(51, ort_status *, tensor_data, (ort_value *, void **)) \
    X(60, ort_status *, element_type, (const ort_shape *, int *)) \
    X(61, ort_status *, rank, (const ort_shape *, size_t *)) \
    X(62, ort_status *, dimensions, (const ort_shape *, int64_t *, size_t)) \
    X(65, ort_status *, shape_of, (const ort_value *, ort_shape **)) \
    X(69, ort_status *, describe_cpu_memory, (int, int, ort_memory **)) \
    X(76, ort_status *, free, (ort_allocator *, void *)) \
    X(78, ort_status *, default_allocator, (ort_allocator **)) \
    X(93, void, release_status, (ort_status *)) \
    X(95, void, release_session, (ort_session *)) \
    X(96, void, release_value, (ort_value *)) \
    X(99, void, release_shape, (ort_shape *)) \
    X(100, void, release_options, (ort_options *)) \
    X(130, ort_status *, configure, (ort_options *, const char *, const char *))
// clang-format on

/* Lasts as long as the process. */
typedef struct {
#define ORT_FIELD(place, result, name, parameters) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    ORT_FUNCTIONS(ORT_FIELD)
#undef ORT_FIELD
    void *handle;
    ort_environment *environment;
    ort_memory *cpu_memory;
    ort_allocator *allocator;
} runtime_library;

/* A failure is not remembered, so a reload finds a library that was installed since. */
percept_status runtime_library_open(const runtime_library **library, percept_error *error);

/* Turns a call's outcome into ours, and releases it. */
percept_status runtime_check(const runtime_library *library, ort_status *outcome, percept_error *error);

/* By its index in nn_provider_names, counted from 1. */
percept_status runtime_add_provider(const runtime_library *library, ort_options *options, int provider,
                                    percept_error *error);

#endif
