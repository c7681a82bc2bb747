#include "cli/client/curl.h"

#include <dlfcn.h>

bool curl_load(curl_library *curl, error_info *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    bool ok = library != NULL;
#define CURL_FIND(name) ok = ok && (curl->name = dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(CURL_FIND)
    ok = ok && (curl->set = dlsym(library, "curl_easy_setopt")) &&
         (curl->get = dlsym(library, "curl_easy_getinfo"));
    return ok ||
           error_set(err, ERROR_SYSTEM, NO_POS,
                     "talking to a server needs libcurl (the package libcurl4): %s", dlerror());
}
