/* Serves the built-in files: the dashboard, its examples and the API's description. */
#include "server/http/routes.h"

#include <string.h>

extern const source_text web_files[], example_files[];
extern const size_t web_files_count, example_files_count;

static const char *media_type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".json", "application/json"}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (source_has_extension(name, types[i][0]))
            return types[i][1];
    return "text/plain; charset=utf-8";
}

static bool serve(request *call, const source_text *files, size_t count, const char *name,
                  error_info *err)
{
    for (const source_text *file = files; file < files + count; file++) {
        if (strcmp(file->name, name) == 0) {
            byte_buffer body = {0};
            bytes_add(&body, file->text, file->size);
            call->content_type = media_type_of(name);
            return body.failed ? error_no_memory(err) : reply_bytes(call, MHD_HTTP_OK, body);
        }
    }
    return reply_problem(call, PROBLEM_NOT_FOUND, "there is no file '%s'", name);
}

bool route_asset(request *call, error_info *err)
{
    return serve(call, web_files, web_files_count, call->name[0] ? call->name : "index.html", err);
}

bool route_openapi(request *call, error_info *err)
{
    return serve(call, web_files, web_files_count, "openapi.json", err);
}

bool route_example(request *call, error_info *err)
{
    return serve(call, example_files, example_files_count, call->name, err);
}

json_t *route_example_names(void)
{
    json_t *names = json_array();
    for (size_t i = 0; i < example_files_count; i++) {
        if (json_array_append_new(names, json_string(example_files[i].name)) != 0) {
            json_decref(names);
            return NULL;
        }
    }
    return names;
}
