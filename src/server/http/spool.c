#include "server/http/spool.h"

#include "core/file.h"
#include "store/disk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20 };

static const uint64_t MAX_DISCARDED = 256 * MEBIBYTE;

struct body_spool {
    uv_work_t work;
    request *req;
    void (*done)(request *req);
    state_folder *folder;
    char path[PATH_MAX];
    FILE *file;
    percept_error error;
    uint64_t total, limit, discarded;
    upload piece;
};

static percept_status too_large(uint64_t limit, percept_error *error)
{
    return FAIL(error, PERCEPT_TOO_LARGE, "the file is over the limit of %llu MiB; raise max-import-mib",
                (unsigned long long)(limit / MEBIBYTE));
}

percept_status spool_start(request *req, upload_list *rivals, const char *content_length, body_spool **started)
{
    uint64_t limit = (uint64_t)req->server->config.max_import_mib * MEBIBYTE;
    if (content_length && strtoull(content_length, NULL, 10) > limit)
        return too_large(limit, &req->job->error);
    body_spool *spool = *started = calloc(1, sizeof *spool);
    if (!spool)
        return JOB_FAIL(req->job, PERCEPT_NO_MEMORY, "out of memory for the upload");
    spool->work.data = spool;
    spool->req = req;
    spool->piece = (upload){rivals, req->server->resources.budget, &spool->error, .limit = PIECE_BYTES};
    spool->limit = limit;
    spool->folder = state_folder_of(req->state);
    folder_scratch_path(spool->folder, spool->path);
    return PERCEPT_OK;
}

size_t spool_append(body_spool *spool, const char *bytes, size_t size)
{
    if (spool->error.status == PERCEPT_OK && size > spool->limit - spool->total)
        too_large(spool->limit, &spool->error);
    if (spool->error.status != PERCEPT_OK) {
        spool->discarded += size;
        return size;
    }
    size = MIN(size, PIECE_BYTES - spool->piece.size);
    if (size > 0)
        upload_append(&spool->piece, bytes, size);
    spool->total += size;
    return size;
}

bool spool_is_hopeless(const body_spool *spool)
{
    return spool->discarded > MAX_DISCARDED;
}

static void write_piece(uv_work_t *work)
{
    body_spool *spool = work->data;
    size_t size = spool->piece.size;
    if (spool->error.status != PERCEPT_OK)
        return;
    if (disk_check_room(spool->path, size, &spool->error) == PERCEPT_OK &&
        ((!spool->file && !(spool->file = fopen(spool->path, "wbxe"))) ||
         (size > 0 && fwrite(spool->piece.bytes, 1, size, spool->file) != size) || fflush(spool->file) != 0))
        file_unwritable("the upload", &spool->error);
    if (spool->error.status != PERCEPT_OK && spool->file) {
        /* The space comes back now, though the client may go on sending. */
        unlink(spool->path);
        fclose(spool->file);
        spool->file = NULL;
    }
}

static void piece_written(uv_work_t *work, int status)
{
    body_spool *spool = work->data;
    upload_clear(&spool->piece);
    spool->done(spool->req);
}

void spool_end_piece(body_spool *spool)
{
    if (spool)
        upload_finish(&spool->piece);
}

void spool_write_behind(body_spool *spool, uv_loop_t *loop, void (*done)(request *req))
{
    spool_end_piece(spool);
    spool->done = done;
    uv_queue_work(loop, &spool->work, write_piece, piece_written);
}

percept_status spool_finish(body_spool *spool, const char **path)
{
    write_piece(&spool->work);
    spool->req->job->error = spool->error;
    *path = spool->path;
    return spool->error.status;
}

static void remove_file(uv_work_t *work)
{
    body_spool *spool = work->data;
    folder_discard_scratch(spool->folder, spool->path);
    if (spool->file)
        fclose(spool->file);
}

static void free_spool(uv_work_t *work, int status)
{
    body_spool *spool = work->data;
    upload_clear(&spool->piece);
    free(spool);
}

void spool_discard(body_spool *spool, uv_loop_t *loop)
{
    spool_end_piece(spool);
    if (spool)
        uv_queue_work(loop, &spool->work, remove_file, free_spool);
}
