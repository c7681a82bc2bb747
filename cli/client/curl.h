/* libcurl, loaded when it is first needed. Linking it would add milliseconds to every `check`. */
#ifndef CLI_CLIENT_CURL_H
#define CLI_CLIENT_CURL_H

#include "common/base/error.h"

#include <curl/curl.h>

#define CURL_FUNCTIONS(each)                                                                       \
    each(easy_init) each(easy_reset) each(easy_perform) each(easy_cleanup) each(easy_strerror)     \
        each(slist_append) each(slist_free_all) each(mime_init) each(mime_addpart) each(mime_name) \
            each(mime_data) each(mime_filedata) each(mime_filename) each(mime_free)                \
                each(global_cleanup)

typedef struct {
#define CURL_DECLARE(name) __typeof__(curl_##name) *(name);
    CURL_FUNCTIONS(CURL_DECLARE)
    CURLcode (*set)(CURL *handle, CURLoption option, ...);
    CURLcode (*get)(CURL *handle, CURLINFO info, ...);
} curl_library;

bool curl_load(curl_library *curl, error_info *err);

#endif
