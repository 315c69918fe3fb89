#include "server/reload_socket.h"

#include "core/log.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char SUCCESS[] = "reloaded";

static bool locate(int pid, struct sockaddr_un *address)
{
    const char *folders = getenv("RUNTIME_DIRECTORY");
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return folders && snprintf(address->sun_path, sizeof address->sun_path, "%.*s/reload-%d",
                               (int)strcspn(folders, ":"), folders, pid) < (int)sizeof address->sun_path;
}

int reload_socket_open(void)
{
    struct sockaddr_un address;
    if (!locate(getpid(), &address))
        return -1;
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        chmod(address.sun_path, 0600) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    log_at(LOG_WARNING, "only SIGHUP will reload the models: cannot listen on %s: %m", address.sun_path);
    reload_socket_close(listener);
    return -1;
}

void reload_socket_close(int listener)
{
    struct sockaddr_un address;
    if (listener < 0)
        return;
    close(listener);
    if (locate(getpid(), &address))
        unlink(address.sun_path);
}

void reload_socket_answer(int listener, const char *problem)
{
    const char *outcome = problem ? problem : SUCCESS;
    int client = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client < 0)
        return;
    send(client, outcome, strlen(outcome), MSG_NOSIGNAL);
    close(client);
}

static percept_status await_outcome(int connection, const struct sockaddr_un *address, percept_error *error)
{
    char outcome[sizeof error->detail] = "";
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) != 0)
        return FAIL(error, PERCEPT_NOT_FOUND, "cannot reach the daemon at %s: %m", address->sun_path);
    if (recv(connection, outcome, sizeof outcome - 1, 0) <= 0)
        return FAIL(error, PERCEPT_STOPPING, "the daemon stopped before it had reloaded");
    if (strcmp(outcome, SUCCESS) != 0)
        return FAIL(error, PERCEPT_BAD_MODEL, "the reload failed, and the old models stay: %s", outcome);
    return PERCEPT_OK;
}

percept_status reload_socket_ask(int pid, percept_error *error)
{
    struct sockaddr_un address;
    if (!locate(pid, &address))
        return FAIL(error, PERCEPT_BAD_OPTION, "reload: it needs the daemon's RUNTIME_DIRECTORY; else send SIGHUP");
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return FAIL(error, PERCEPT_INTERNAL, "cannot make a socket: %m");
    percept_status status = await_outcome(connection, &address, error);
    close(connection);
    return status;
}
