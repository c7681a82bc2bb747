#include "cli/request.h"

#include <getopt.h>
#include <sched.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

/* What getopt_long returns. It takes an abbreviation that fits several options with the same code
 * for the first of them, so each long option has its own: FIRST_LONG plus its index. */
enum { OPERAND = 1, FIRST_LONG = 256 };

static const char *const command_names[] = {
    [COMMAND_CHECK] = "check", [COMMAND_DIFF] = "diff",       [COMMAND_MODELS] = "models",
    [COMMAND_HELP] = "help",   [COMMAND_VERSION] = "version", NULL,
};
static const char *const format_names[] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_HERD] = "herd", NULL};

/* Names that are kept for features that this build lacks. */
static const char *const absent_commands[] = {"refine", "laws",   "generate", "translate",
                                              "run",    "submit", NULL};
static const char *const absent_formats[] = {"junit", "sarif", NULL};
static const char *const absent_options[] = {"seed", "count", "server", "optimize",
                                             "out",  "to",    NULL};

static const option_help own_options[] = {
    {"model", "A,B", NULL, "built-in models or .cat files (default: by the test's dialect)"},
    {"format", "F", "text", "text, json or herd"},
    {"threads", "N", NULL, "threads to use (default: the cores available)"},
    {"help", NULL, NULL, "show this text"},
    {"version", NULL, NULL, "show the version"},
};

static const option_help *own_help(size_t index)
{
    return index < sizeof own_options / sizeof *own_options ? &own_options[index] : NULL;
}

static const struct {
    const char *heading;
    const option_help *(*row)(size_t index);
} groups[] = {
    {"Options", own_help},
    {"The search", options_help},
    {"Limits on input", bundle_limit_help},
};

enum { GROUP_COUNT = sizeof groups / sizeof *groups };

typedef struct {
    request *asked;
    arena *mem;
    LIST(struct option) known;
    bool has_command;
    bool is_answered; /* by --help or --version, whatever else is there */
    error_info *err;
} parser;

/* The index of `name` in a list that ends in NULL, or -1. */
static int find_name(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

static size_t available_cores(void)
{
    cpu_set_t cores;
    /* This fails only on a machine with more cores than the set has room for. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MOST_THREADS;
}

static bool declare(parser *p, const char *name, int argument)
{
    struct option entry = {name, argument, NULL, name ? FIRST_LONG + (int)p->known.count : 0};
    return LIST_ADD(p->mem, p->known, entry);
}

static bool declare_options(parser *p)
{
    bool ok = true;
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        const option_help *help = NULL;
        for (size_t i = 0; (help = groups[group].row(i)); i++)
            ok = ok && declare(p, help->name, help->placeholder ? required_argument : no_argument);
    }
    for (size_t i = 0; absent_options[i]; i++)
        ok = ok && declare(p, absent_options[i], optional_argument);
    return (ok && declare(p, NULL, 0)) || error_no_memory(p->err);
}

static bool not_available(parser *p, const char *what, const char *prefix, const char *name)
{
    return error_set(p->err, ERROR_USAGE, NO_POS, "the %s '%s%s' is not available in this version",
                     what, prefix, name);
}

static bool add_models(parser *p, const char *list)
{
    for (const char *start = list;;) {
        start += strspn(start, " ");
        const char *comma = strchrnul(start, ',');
        const char *end = comma;
        while (end > start && end[-1] == ' ')
            end--;
        if (end == start)
            return error_set(p->err, ERROR_USAGE, NO_POS, "--model '%.200s' has an empty name",
                             list);
        const char *name = arena_string(p->mem, start, (size_t)(end - start));
        if (!name || !LIST_ADD(p->mem, p->asked->models, name))
            return error_no_memory(p->err);
        if (!*comma)
            return true;
        start = comma + 1;
    }
}

static bool set_format(parser *p, const char *name)
{
    if (find_name(absent_formats, name) >= 0)
        return not_available(p, "format", "", name);
    int format = find_name(format_names, name);
    if (format < 0)
        return error_set(p->err, ERROR_USAGE, NO_POS,
                         "format must be text, json or herd, not '%.80s'", name);
    p->asked->format = (report_format)format;
    return true;
}

static bool set_threads(parser *p, const char *value)
{
    uint64_t count = 0;
    if (!options_parse_count("threads", value, 1, MOST_THREADS, &count, p->err))
        return false;
    p->asked->threads = (size_t)count;
    return true;
}

static bool answer(parser *p, command action)
{
    p->asked->action = action;
    p->is_answered = true;
    return true;
}

static bool take_option(parser *p, const char *name, const char *value)
{
    if (strcmp(name, "help") == 0)
        return answer(p, COMMAND_HELP);
    if (strcmp(name, "version") == 0)
        return answer(p, COMMAND_VERSION);
    if (find_name(absent_options, name) >= 0)
        return not_available(p, "option", "--", name);
    if (strcmp(name, "model") == 0)
        return add_models(p, value);
    if (strcmp(name, "format") == 0)
        return set_format(p, value);
    if (strcmp(name, "threads") == 0)
        return set_threads(p, value);
    if (options_has(name))
        return options_set(&p->asked->options, name, value, p->err);
    return bundle_set_limit(&p->asked->limits, name, value, p->err);
}

static bool take_operand(parser *p, const char *word)
{
    if (p->has_command)
        return LIST_ADD(p->mem, p->asked->paths, word) || error_no_memory(p->err);
    if (find_name(absent_commands, word) >= 0)
        return not_available(p, "command", "", word);
    int action = find_name(command_names, word);
    if (action < 0)
        return error_set(p->err, ERROR_USAGE, NO_POS,
                         "there is no command '%.200s'; the commands are check, diff and models",
                         word);
    p->asked->action = (command)action;
    p->has_command = true;
    return true;
}

static bool take(parser *p, int code, const char *word)
{
    switch (code) {
    case OPERAND:
        return take_operand(p, optarg);
    case 'h':
        return answer(p, COMMAND_HELP);
    case 'D':
        return take_option(p, "define", optarg);
    case 'I':
        return take_option(p, "include", optarg);
    case ':':
        return error_set(p->err, ERROR_USAGE, NO_POS, "the option '%.80s' needs a value", word);
    case '?':
        return error_set(p->err, ERROR_USAGE, NO_POS, "there is no option '%.80s'", word);
    default:
        return take_option(p, p->known.items[code - FIRST_LONG].name, optarg);
    }
}

static bool validate(const parser *p)
{
    const request *asked = p->asked;
    bool checks_files = asked->action == COMMAND_CHECK || asked->action == COMMAND_DIFF;
    const char *complaint = NULL;
    if (!p->has_command)
        complaint = "name a command: check, diff or models";
    else if (asked->action == COMMAND_DIFF && asked->models.count < 2)
        complaint = "diff needs at least two models, as in --model opencl,opencl-paa";
    else if (checks_files && asked->paths.count == 0)
        complaint = "name at least one file, folder, archive or @list";
    else if (asked->action == COMMAND_MODELS && (asked->paths.count > 1 || asked->models.count))
        complaint = "models takes one name at most, as in: phasecheck models rc11";
    else if (asked->action == COMMAND_MODELS && asked->format == FORMAT_HERD)
        complaint = "models has the formats text and json";
    return !complaint || error_set(p->err, ERROR_USAGE, NO_POS, "%s", complaint);
}

bool request_parse(request *asked, arena *mem, int argc, char **argv, error_info *err)
{
    *asked = (request){.threads = available_cores(),
                       .options = options_default(),
                       .limits = bundle_default_limits()};
    parser p = {.asked = asked, .mem = mem, .err = err};
    if (!declare_options(&p))
        return false;
    /* `-` hands over operands where they stand, and `:` leaves the complaining to us. */
    for (int code = 0, word = optind;
         (code = getopt_long(argc, argv, "-:hD:I:", p.known.items, NULL)) != -1; word = optind) {
        if (!take(&p, code, argv[word]))
            return false;
        if (p.is_answered)
            return true;
    }
    for (int word = optind; word < argc; word++) /* those after `--` */
        if (!take_operand(&p, argv[word]))
            return false;
    return validate(&p);
}

static void write_option(FILE *out, const option_help *help)
{
    enum { PURPOSE_COLUMN = 27 };
    int used = fprintf(out, "  --%s %s", help->name, help->placeholder ? help->placeholder : "");
    fprintf(out, "%*s%s", PURPOSE_COLUMN - used, "", help->purpose);
    if (help->initial)
        fprintf(out, " (default: %s)", help->initial);
    fputc('\n', out);
}

void request_write_help(FILE *out)
{
    fputs("phasecheck finds every outcome and data race that a memory model allows a kernel or a\n"
          "litmus test.\n"
          "\n"
          "Usage:\n"
          "  phasecheck check PATH...              check kernels and tests\n"
          "  phasecheck diff --model A,B PATH...   check them, and show only what differs\n"
          "  phasecheck models [NAME]              list the models, or print one\n"
          "\n"
          "A PATH is a .litmus, .cl, .spv, .spvasm, .ll or .bc file, a folder, a .zip, .tar.gz,\n"
          ".tgz or .tar, or an @list.\n",
          out);
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        fprintf(out, "\n%s:\n", groups[group].heading);
        for (size_t i = 0; groups[group].row(i); i++)
            write_option(out, groups[group].row(i));
    }
    fputs("\nExit status: 1 if a result is a fail (for diff: if the models differ); otherwise 2\n"
          "for bad usage or an error; otherwise 3 if a search is incomplete; otherwise 0.\n",
          out);
}
