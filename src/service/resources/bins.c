#include "service/resources/resource.h"
#include "store/resources/bin_document.h"

static percept_status put(request *req)
{
    percept_bin bin;
    TRY(bin_document_parse(req->body, req->body_size, &bin, &req->job->error));
    return document_put(req, bin_document_describe(req->names[0], &bin, STORED_DECIMALS));
}

const resource_row bin_resource = {"bins", "Bin", BIN_KIND, .put = put};
