/* With a token, the token decides. Without one, the danger is a web page in a browser on this machine:
 * it can post a form to localhost (told by Origin), or point its own name at 127.0.0.1 (told by Host). */
#include "server/http/access.h"

#include "core/error.h"
#include "core/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

/* Takes the same time wherever the first difference lies. */
static bool has_token(const char *authorization, const char *token)
{
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, sizeof scheme - 1) != 0)
        return false;
    const char *given = authorization + sizeof scheme - 1;
    given += strspn(given, " ");
    size_t length = strlen(token), given_length = strlen(given);
    volatile size_t difference = length ^ given_length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (unsigned char)(given[i] ^ token[i % length]);
    return difference == 0;
}

/* Any port will do, since an SSH tunnel changes it. */
static bool is_loopback_host(const char *host)
{
    size_t length = host[0] == '[' ? strcspn(host, "]") + (strchr(host, ']') != NULL) : strcspn(host, ":");
    const char *port = host + length;
    char name[INET6_ADDRSTRLEN];
    struct in_addr address;
    if (length >= sizeof name || (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")])))
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool is_own_origin(const access_headers *headers)
{
    const char *rest =
        strncasecmp(headers->origin, "http", 4) == 0 ? headers->origin + 4 + (headers->origin[4] == 's') : "";
    return headers->host && strncmp(rest, "://", 3) == 0 && strcasecmp(rest + 3, headers->host) == 0;
}

bool access_lists_origin(const server_config *config, const char *origin)
{
    char listed[512];
    for (const char *list = config->allowed_origins; origin && text_next_item(&list, listed, sizeof listed);) {
        if (strcasecmp(listed, origin) == 0)
            return true;
    }
    return false;
}

percept_status access_check(const server_config *config, const access_headers *headers, bool is_public,
                            percept_error *error)
{
    if (config->token) {
        if (is_public || has_token(headers->authorization, config->token))
            return PERCEPT_OK;
        if (config->read_token && has_token(headers->authorization, config->read_token))
            return strcmp(headers->method, "GET") == 0 || strcmp(headers->method, "HEAD") == 0
                       ? PERCEPT_OK
                       : FAIL(error, PERCEPT_FORBIDDEN, "Authorization: this token may only read");
        return FAIL(error, PERCEPT_UNAUTHORIZED,
                    "Authorization: the token is missing or wrong; send \"Bearer\" and the token");
    }
    if (headers->host && !is_loopback_host(headers->host))
        return FAIL(error, PERCEPT_FORBIDDEN,
                    "Host: \"%.80s\" is not a loopback name; use localhost, or configure a token", headers->host);
    if (headers->origin && !is_own_origin(headers) && !access_lists_origin(config, headers->origin))
        return FAIL(error, PERCEPT_FORBIDDEN,
                    "Origin: pages from \"%.80s\" may not call this daemon; list it in allowed-origins",
                    headers->origin);
    return PERCEPT_OK;
}
