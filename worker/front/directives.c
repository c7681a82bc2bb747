/* Finds the directives among a file's comments, and sorts them into configurations. */
#include "worker/front/directives_reader.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

static const char *const NAMES[DIRECTIVE_KIND_COUNT] = {"Kernel", "Options", "Launch", "Config",
                                                        "Input",  "Output",  "Filter", "Allow"};

/* Tags of documentation, which look like directives. */
static const char *const OTHER_TAGS[] = {
    "author",      "authors", "brief",   "copyright", "created", "date",     "deprecated",
    "description", "details", "email",   "example",   "file",    "filename", "fixme",
    "last",        "licence", "license", "name",      "note",    "param",    "params",
    "return",      "returns", "see",     "since",     "todo",    "version",  "warning"};

typedef struct {
    const char *file, *end;
    directive_list lines;
    arena *mem;
    error_info *err;
    bool has_kernel_line;
} finder;

/* Whether at most `edits` changes turn the word into `name`, in any letter case. */
static bool is_near(const char *word, size_t length, const char *name, int edits)
{
    for (; length && tolower((unsigned char)*word) == tolower((unsigned char)*name); length--)
        word++, name++;
    if (!length || !*name)
        return length + strlen(name) <= (size_t)edits;
    return edits > 0 && (is_near(word + 1, length - 1, name + 1, edits - 1) ||
                         is_near(word + 1, length - 1, name, edits - 1) ||
                         is_near(word, length, name + 1, edits - 1));
}

static bool judge_unknown(const finder *find, const char *word, size_t length, bool has_colon,
                          source_pos at)
{
    for (size_t i = 0; i < sizeof OTHER_TAGS / sizeof *OTHER_TAGS; i++)
        if (is_near(word, length, OTHER_TAGS[i], 0))
            return true;
    bool is_capital = length > 2 && isupper((unsigned char)word[0]);
    for (size_t i = 0; (has_colon || is_capital) && i < DIRECTIVE_KIND_COUNT; i++)
        if (is_near(word, length, NAMES[i], is_capital ? 2 : 1))
            return error_set(find->err, ERROR_SYNTAX, at,
                             "there is no directive `@%.*s%s`; write `@%s:`", (int)length, word,
                             has_colon ? ":" : "", NAMES[i]);
    if (!has_colon || !is_capital)
        return true;
    return error_set(find->err, ERROR_SYNTAX, at,
                     "there is no directive `@%.*s:`; the directives are @Kernel, @Options, "
                     "@Launch, @Config, @Input, @Output, @Filter and @Allow",
                     (int)(length < 80 ? length : 80), word);
}

static source_pos moved(source_pos at, const char *from, const char *to)
{
    at.column += (uint32_t)u8_mbsnlen((const uint8_t *)from, (size_t)(to - from));
    return at;
}

/* `comment` is the rest of a line from its comment sign, which is at `at`. */
static bool read_comment(finder *find, const char *comment, size_t size, source_pos at)
{
    if (!memchr(comment, '@', size))
        return true;
    char *text = arena_string(find->mem, comment, size);
    if (!text)
        return error_no_memory(find->err);
    char *mark = text + strspn(text, "/;! \t\xc2\xa0");
    if (*mark != '@')
        return true;
    char *word = mark + 1;
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    char *colon = word + length + strspn(word + length, " \t");
    directive_kind kind = 0;
    while (kind < DIRECTIVE_KIND_COUNT &&
           (strlen(NAMES[kind]) != length || strncmp(NAMES[kind], word, length) != 0))
        kind++;
    if (kind == DIRECTIVE_KIND_COUNT || *colon != ':')
        return judge_unknown(find, word, length, *colon == ':', moved(at, text, mark));
    char *remark = strstr(colon, text[0] == ';' ? ";" : " //");
    if (remark)
        *remark = '\0';
    directive line = {kind, colon + 1, moved(at, text, colon + 1), NULL, !find->has_kernel_line};
    find->has_kernel_line |= kind == DIRECTIVE_KERNEL;
    return LIST_ADD(find->mem, find->lines, line) || error_no_memory(find->err);
}

static bool starts(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* Where a line's comment starts, or its end. `in_block` is carried from line to line. */
static const char *comment_start(const char *at, const char *end, bool is_c, bool *in_block)
{
    for (char quote = 0; at < end; at++) {
        if (*in_block) {
            *in_block = !starts(at, end, "*/");
            at += !*in_block;
        } else if (quote) {
            if (*at == quote)
                quote = 0;
            at += *at == '\\' && at + 1 < end;
        } else if (*at == '"' || (is_c && *at == '\'')) {
            quote = *at;
        } else if (starts(at, end, is_c ? "//" : ";")) {
            break;
        } else if (is_c && starts(at, end, "/*")) {
            *in_block = true;
            at++;
        }
    }
    return at;
}

/* To pass over a condition in a block comment would be to pass a kernel unchecked. These forms
 * cannot be prose, and one that was commented out still has its own `//`. */
static bool check_block_line(const finder *find, const char *line, const char *end, source_pos at)
{
    static const char *const FORMS[] = {"@Launch: global", "@Output: forall", "@Output: exists",
                                        "@Output: not exists"};
    const char *mark = line;
    while (mark < end && strchr("/* \t", *mark) && !starts(mark, end, "//"))
        mark++;
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++)
        if (starts(mark, end, FORMS[i]))
            return error_set(find->err, ERROR_SYNTAX, moved(at, line, mark),
                             "a directive must be in a `//` comment");
    return true;
}

static bool find_lines(finder *find, const char *at, bool is_c)
{
    at += starts(at, find->end, "\xef\xbb\xbf") ? 3 : 0;
    bool in_block = false;
    for (uint32_t number = 1; at < find->end; number++) {
        const char *end = at;
        while (end < find->end && *end != '\n' && *end != '\r')
            end++;
        if (is_c && !check_block_line(find, at, end, (source_pos){find->file, number, 1}))
            return false;
        const char *comment = comment_start(at, end, is_c, &in_block);
        if (comment < end && !read_comment(find, comment, (size_t)(end - comment),
                                           moved((source_pos){find->file, number, 1}, at, comment)))
            return false;
        at = end + (end < find->end) + starts(end, find->end, "\r\n");
    }
    return true;
}

static const struct {
    directive_kind kind;
    option_text text;
    const char *name;
} OPTION_LINES[] = {{DIRECTIVE_INPUT, TEXT_INPUT, "input"},
                    {DIRECTIVE_OUTPUT, TEXT_OUTPUT, "output"},
                    {DIRECTIVE_FILTER, TEXT_FILTER, "filter"},
                    {DIRECTIVE_ALLOW, TEXT_ALLOW, "allow"}};

enum { OPTION_LINE_COUNT = sizeof OPTION_LINES / sizeof *OPTION_LINES };

/* Inputs are replaced one by one, when they are read. */
static bool is_replaced(directive_kind kind, const check_options *options)
{
    for (size_t i = 0; kind != DIRECTIVE_INPUT && i < OPTION_LINE_COUNT; i++)
        if (OPTION_LINES[i].kind == kind)
            return options_next_text(options, OPTION_LINES[i].text, NULL) != NULL;
    return false;
}

static bool add_section(const finder *find, configuration *config, size_t first,
                        const check_options *options)
{
    const directive *lines = find->lines.items;
    for (size_t i = first; i < find->lines.count && lines[i].kind != DIRECTIVE_KERNEL; i++)
        if (!is_replaced(lines[i].kind, options) && !LIST_ADD(find->mem, config->lines, lines[i]))
            return false;
    return true;
}

/* `own` is the index of the line after its @Kernel, or 0 if it has none. */
static bool add_configuration(const finder *find, configuration_list *found, configuration config,
                              size_t own, const check_options *options)
{
    const char *chosen = options_next_text(options, TEXT_KERNEL, NULL);
    bool has_several = !chosen || options_next_text(options, TEXT_KERNEL, chosen);
    bool ok = add_section(find, &config, 0, options) &&
              (!own || add_section(find, &config, own, options));
    for (size_t i = 0; i < OPTION_LINE_COUNT; i++)
        for (const char *text = NULL;
             ok && (text = options_next_text(options, OPTION_LINES[i].text, text));)
            ok = LIST_ADD(find->mem, config.lines,
                          (directive){OPTION_LINES[i].kind,
                                      text,
                                      {find->file, 0, 0},
                                      OPTION_LINES[i].name,
                                      has_several});
    return (ok && LIST_ADD(find->mem, *found, config)) || error_no_memory(find->err);
}

/* Those of the kernel `wanted`, or with NULL all of them. */
static bool add_configurations(const finder *find, configuration_list *found, const char *wanted,
                               const check_options *options)
{
    size_t before = found->count;
    for (size_t i = 0; i < find->lines.count; i++) {
        if (find->lines.items[i].kind != DIRECTIVE_KERNEL)
            continue;
        line_reader in = reader_start(&find->lines.items[i], 0, find->mem, find->err);
        configuration config = {.at = reader_position(&in, in.at)};
        config.kernel = reader_name(&in, "a kernel's name");
        reader_expect_end(&in);
        if (in.failed || ((!wanted || strcmp(wanted, config.kernel) == 0) &&
                          !add_configuration(find, found, config, i + 1, options)))
            return false;
    }
    return found->count > before ||
           add_configuration(find, found,
                             (configuration){.kernel = wanted, .at = {find->file, 0, 0}}, 0,
                             options);
}

bool directives_find(configuration_list *found, const source_text *source,
                     const check_options *options, arena *mem, error_info *err)
{
    finder find = {source->name, source->text + source->size, {0}, mem, err, false};
    bool is_c =
        source_has_extension(source->name, ".cl") || source_has_extension(source->name, ".comp");
    bool is_text = is_c || source_has_extension(source->name, ".spvasm") ||
                   source_has_extension(source->name, ".ll");
    if (is_text && !find_lines(&find, source->text, is_c))
        return false;
    const char *wanted = options_next_text(options, TEXT_KERNEL, NULL);
    do {
        if (!add_configurations(&find, found, wanted, options))
            return false;
    } while (wanted && (wanted = options_next_text(options, TEXT_KERNEL, wanted)));
    return true;
}
