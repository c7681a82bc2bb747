/* A compilation database, with the commands in it. */
#include "cli/input/compile_commands.h"
#include "common/options/per_file.h"
#include "tests/fuzz/harness.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char input[] = "docs/examples/warp-sum.cu";
    /* A file of options could be any file of the machine. */
    if (size && (memchr(data, '@', size) || memmem(data, size, "opt", strlen("opt"))))
        return 0;
    int file = memfd_create("commands", 0);
    ssize_t written = write(file, data, size);
    assert(written == (ssize_t)size);
    arena *mem = arena_create(NULL);
    bundle_limits limits = bundle_default_limits();
    bundle *files = bundle_create(&limits);
    check_options options = options_default();
    error_info err;
    if (bundle_add_bytes(files, input, "", 0, &err) &&
        compile_commands_apply(&options, files, arena_format(mem, "/proc/self/fd/%d", file), mem,
                               &err))
        assert(per_file_next(&options, input, NULL) ==
               options_next_text(&options, TEXT_PER_FILE, NULL));
    bundle_destroy(files);
    arena_destroy(mem);
    close(file);
    return 0;
}
