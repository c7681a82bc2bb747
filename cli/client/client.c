#include "cli/client/client.h"

#include "cli/client/curl.h"
#include "common/base/bytes.h"
#include "common/os/process.h"
#include "common/os/spool.h"

#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const double first_pause_seconds = 0.1;
static const double longest_pause_seconds = 2;

/* A server sends nothing while it stores an upload, which for a million files takes minutes. A
 * request for a page may wait for memory behind such uploads. */
enum { CONNECT_SECONDS = 10, SILENT_SECONDS = 30, SILENT_LONG_SECONDS = 900 };

/* Atomic, since the handler may run on any thread. */
static atomic_int caught_signal;

struct client {
    curl_library curl;
    CURL *handle;
    const request *asked;
    const char *token; /* or NULL */
    char curl_message[CURL_ERROR_SIZE];
};

typedef struct {
    const char *path;
    bool is_post;
    FILE *packed; /* with the fields, the form of an upload; or NULL */
    const option_setting *fields;
    size_t field_count;
    struct curl_slist *headers;
    bool is_sent; /* the whole form, at some attempt */
    bool is_page;
    FILE *download; /* if not NULL, it takes the answer, which must have `download_size` */
    uint64_t download_size;
} call;

static void catch_signal(int number)
{
    caught_signal = number;
}

int client_take_signal(void)
{
    return atomic_exchange(&caught_signal, 0);
}

client *client_open(const request *asked, error_info *err)
{
    client *link = calloc(1, sizeof *link);
    if (!link || sodium_init() < 0) {
        error_no_memory(err);
    } else if (curl_load(&link->curl, err) &&
               ((link->handle = link->curl.easy_init()) || error_no_memory(err))) {
        link->asked = asked;
        link->token = getenv("PHASECHECK_TOKEN");
        struct sigaction once = {.sa_handler = catch_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
        sigaction(SIGINT, &once, NULL);
        sigaction(SIGTERM, &once, NULL);
        return link;
    }
    free(link);
    return NULL;
}

void client_close(client *link)
{
    if (!link)
        return;
    link->curl.easy_cleanup(link->handle);
    link->curl.global_cleanup();
    free(link);
}

url_part client_escape(const char *text)
{
    url_part part = {""};
    for (char *end = part.text; *text && end < part.text + sizeof part.text - 4; text++)
        end += sprintf(end, (isascii(*text) && isalnum(*text)) || *text == '-' ? "%c" : "%%%02X",
                       (unsigned char)*text);
    return part;
}

static size_t take_bytes(char *data, size_t size, size_t count, void *body)
{
    bytes_add(body, data, size * count);
    return ((byte_buffer *)body)->failed ? 0 : size * count;
}

/* Once an upload has been sent, a signal no longer stops the request: the server may have made a
 * job, and cancelling it needs the id in the answer. */
static int should_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)to_get;
    (void)got;
    call *what = context;
    what->is_sent |= what->packed && to_send > 0 && sent >= to_send;
    return caught_signal && !what->is_sent;
}

static bool fill_form(const curl_library *curl, curl_mime *form, const call *what)
{
    bool ok = form != NULL;
    for (size_t i = 0; ok && i < what->field_count; i++) {
        curl_mimepart *part = curl->mime_addpart(form);
        ok = curl->mime_name(part, what->fields[i].name) == CURLE_OK &&
             curl->mime_data(part, what->fields[i].value, CURL_ZERO_TERMINATED) == CURLE_OK;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(what->packed));
    curl_mimepart *part = curl->mime_addpart(form);
    return ok && curl->mime_name(part, "file") == CURLE_OK &&
           curl->mime_filedata(part, path) == CURLE_OK &&
           curl->mime_filename(part, "upload" BUNDLE_PACKED_EXTENSION) == CURLE_OK;
}

/* Each attempt has a form of its own, since libcurl 7.88 does not rewind one that it has sent. */
static CURLcode send_form(client *link, const call *what)
{
    const curl_library *curl = &link->curl;
    curl_mime *form = curl->mime_init(link->handle);
    CURLcode code = fill_form(curl, form, what) ? curl->set(link->handle, CURLOPT_MIMEPOST, form)
                                                : CURLE_OUT_OF_MEMORY;
    if (code == CURLE_OK)
        code = curl->easy_perform(link->handle);
    curl->set(link->handle, CURLOPT_MIMEPOST, NULL);
    curl->mime_free(form);
    return code;
}

static CURLcode attempt(client *link, call *what, byte_buffer *body)
{
    const char *server = link->asked->server;
    int length = (int)strlen(server);
    while (length > 0 && server[length - 1] == '/')
        length--;
    char url[3 * sizeof(url_part)];
    snprintf(url, sizeof url, "%.*s%s", length, server, what->path);
    const curl_library *curl = &link->curl;
    CURL *handle = link->handle;
    curl->easy_reset(handle);
    curl->set(handle, CURLOPT_URL, url);
    curl->set(handle, CURLOPT_USERAGENT, "phasecheck/" PHASECHECK_VERSION);
    curl->set(handle, CURLOPT_HTTPHEADER, what->headers);
    curl->set(handle, CURLOPT_ERRORBUFFER, link->curl_message);
    if (what->download)
        rewind(what->download);
    else
        curl->set(handle, CURLOPT_WRITEFUNCTION, take_bytes);
    curl->set(handle, CURLOPT_WRITEDATA, what->download ? (void *)what->download : body);
    curl->set(handle, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl->set(handle, CURLOPT_XFERINFODATA, what);
    curl->set(handle, CURLOPT_NOPROGRESS, 0L);
    curl->set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->set(handle, CURLOPT_LOW_SPEED_TIME,
              (long)(what->packed || what->is_page ? SILENT_LONG_SECONDS : SILENT_SECONDS));
    const char *authorities = getenv("PHASECHECK_CA_FILE");
    if (authorities && *authorities)
        curl->set(handle, CURLOPT_CAINFO, authorities);
    if (what->is_post && !what->packed)
        curl->set(handle, CURLOPT_POSTFIELDS, "");
    link->curl_message[0] = '\0';
    return what->packed ? send_form(link, what) : curl->easy_perform(handle);
}

/* The statuses from 520 to 524 are Cloudflare's, for a server that it cannot reach. */
static bool is_transient_status(long status)
{
    return status == 408 || status == 429 || (status >= 502 && status <= 504) ||
           (status >= 520 && status <= 524);
}

static bool is_transient_failure(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

/* A proxy that loses the server may end an answer of no stated length as if it were complete. */
static bool is_cut_short(const client *link, long status, const json_t *answer)
{
    const char *type = NULL;
    link->curl.get(link->handle, CURLINFO_CONTENT_TYPE, &type);
    return !answer && status / 100 == 2 && type && strstr(type, "application/json") == type;
}

/* The URL is left out, since it may hold a password. */
static void describe_failure(const client *link, CURLcode code, long status, const json_t *answer,
                             error_info *err)
{
    const char *detail = json_string_value(json_object_get(answer, "detail"));
    if (code != CURLE_OK)
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot reach the server: %s",
                  link->curl_message[0] ? link->curl_message : link->curl.easy_strerror(code));
    else if (status == 401 && !(link->token && *link->token))
        error_set(err, ERROR_USAGE, NO_POS, "the server needs a token; set PHASECHECK_TOKEN");
    else
        error_set(err, ERROR_SYSTEM, NO_POS, "the server answered %ld: %s", status,
                  detail ? detail : "this is not phasecheck's API; is the URL right?");
}

static bool add_header(const client *link, call *what, const char *name, const char *value)
{
    char line[1024];
    /* A secret store often leaves a line ending on a token. */
    snprintf(line, sizeof line, "%s%.*s", name, (int)strcspn(value, "\r\n"), value);
    struct curl_slist *longer = link->curl.slist_append(what->headers, line);
    what->headers = longer ? longer : what->headers;
    return longer != NULL;
}

/* For a complete download it gives an empty object. */
static json_t *read_answer(const call *what, long status, const byte_buffer *body)
{
    if (!what->download)
        return json_loadb(bytes_span(body).data, body->size, JSON_ALLOW_NUL, NULL);
    if (status / 100 == 2)
        return (uint64_t)ftello(what->download) == what->download_size ? json_object() : NULL;
    rewind(what->download);
    return json_loadf(what->download, JSON_DISABLE_EOF_CHECK, NULL);
}

static json_t *perform_with_retries(client *link, call *what, error_info *err)
{
    double give_up_at = INFINITY;
    double pause = first_pause_seconds;
    while (!caught_signal) {
        byte_buffer body = {0};
        long status = 0;
        curl_off_t retry_after = 0;
        CURLcode code = attempt(link, what, &body);
        link->curl.get(link->handle, CURLINFO_RESPONSE_CODE, &status);
        link->curl.get(link->handle, CURLINFO_RETRY_AFTER, &retry_after);
        json_t *answer = code == CURLE_OK ? read_answer(what, status, &body) : NULL;
        bytes_free(&body);
        if (json_is_object(answer) && status / 100 == 2)
            return answer;
        if (code == CURLE_OK && is_cut_short(link, status, answer))
            code = CURLE_PARTIAL_FILE;
        bool is_transient =
            code == CURLE_OK ? is_transient_status(status) : is_transient_failure(code);
        describe_failure(link, code, status, answer, err);
        json_decref(answer);
        double now = process_clock();
        bool is_first = !isfinite(give_up_at);
        give_up_at = fmin(give_up_at, now + (double)link->asked->patience);
        if (!caught_signal && (!is_transient || now >= give_up_at))
            return NULL;
        if (is_first && !caught_signal)
            fprintf(stderr, "phasecheck: %s; trying again for %.0f s\n", err->message,
                    give_up_at - now);
        double wake_at = fmin(now + fmax(pause, (double)retry_after), give_up_at);
        while (!caught_signal && process_clock() < wake_at)
            process_sleep(first_pause_seconds / 2);
        pause = fmin(2 * pause, longest_pause_seconds);
    }
    error_set(err, ERROR_SYSTEM, NO_POS, "interrupted");
    return NULL;
}

static json_t *perform(client *link, call what, error_info *err)
{
    json_t *answer = NULL;
    if (!link->token || !*link->token ||
        add_header(link, &what, "Authorization: Bearer ", link->token) || error_no_memory(err))
        answer = perform_with_retries(link, &what, err);
    link->curl.slist_free_all(what.headers);
    return answer;
}

json_t *client_get(client *link, const char *path, error_info *err)
{
    return perform(link, (call){path}, err);
}

json_t *client_get_page(client *link, const char *path, error_info *err)
{
    return perform(link, (call){path, .is_page = true}, err);
}

FILE *client_download(client *link, const char *path, uint64_t size, error_info *err)
{
    FILE *file = spool_open_file(err);
    if (!file)
        return NULL;
    json_t *done = perform(link, (call){path, .download = file, .download_size = size}, err);
    bool ok = done != NULL;
    json_decref(done);
    if (ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        ok = spool_fail(err);
    if (!ok)
        fclose(file);
    return ok ? file : NULL;
}

json_t *client_cancel(client *link, const char *job_id, error_info *err)
{
    char path[2 * sizeof(url_part)];
    snprintf(path, sizeof path, "/v1/jobs/%s/cancel", client_escape(job_id).text);
    return perform(link, (call){path, true}, err);
}

json_t *client_submit(client *link, FILE *packed, const option_setting *fields, size_t count,
                      error_info *err)
{
    uint8_t random[16];
    char key[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(key, sizeof key, random, sizeof random);
    call what = {"/v1/jobs", true, packed, fields, count};
    return add_header(link, &what, "Idempotency-Key: ", key) || error_no_memory(err)
               ? perform(link, what, err)
               : NULL;
}
