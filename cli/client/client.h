/* Requests to a server. Each is tried again while the server is away or busy, so each must be safe
 * to repeat. */
#ifndef CLI_CLIENT_CLIENT_H
#define CLI_CLIENT_CLIENT_H

#include "cli/input/request.h"

typedef struct client client;

/* From now on SIGINT and SIGTERM make requests fail, and a second one ends the process. */
client *client_open(const request *asked, error_info *err);
void client_close(client *link);

/* Gives the signal that was caught, or 0, and clears it so that requests work again. */
int client_take_signal(void);

/* `path` starts with a slash. The caller owns the answer; NULL on failure. */
json_t *client_get(client *link, const char *path, error_info *err);

/* The same for an answer that may wait long for the server's memory. */
json_t *client_get_page(client *link, const char *path, error_info *err);

/* An answer of a known size in a temporary file, at its start. The caller closes it; NULL on
 * failure. */
FILE *client_download(client *link, const char *path, uint64_t size, error_info *err);

json_t *client_cancel(client *link, const char *job_id, error_info *err);

/* Sends a packed bundle, with fields that are pairs of a name and a value, and gives the job. */
json_t *client_submit(client *link, FILE *packed, const option_setting *fields, size_t count,
                      error_info *err);

/* A text as part of a URL; as much of it as fits. */
typedef struct {
    char text[4096];
} url_part;
url_part client_escape(const char *text);

#endif
