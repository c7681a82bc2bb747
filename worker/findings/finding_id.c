/* A fingerprint is a hash of what a finding is, and of the text of its lines without blanks and
 * comments. Findings that agree in all of that are told apart by their order.
 * Baselines hold fingerprints, so changing what goes into one makes every known finding new. */
#include "worker/findings/finding_id.h"

#include "common/base/index_map.h"

#include <inttypes.h>
#include <string.h>

typedef LIST(size_t) line_starts;

typedef struct {
    const file_report *report;
    const source_text *source;
    line_starts *lines; /* of each header, and then of the source; empty until needed */
    arena *mem;
    bool failed;
} id_maker;

/* FNV-1a */
static const uint64_t empty_hash = 0xcbf29ce484222325;

static uint64_t mix_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * 0x100000001b3;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = mix_byte(hash, (unsigned char)*text);
    return mix_byte(hash, 0);
}

static void index_lines(id_maker *self, const source_text *file, line_starts *starts)
{
    const char *text = file->text;
    for (size_t i = 0; i < file->size; i++)
        if (i == 0 || text[i - 1] == '\n' || (text[i - 1] == '\r' && text[i] != '\n'))
            self->failed |= !LIST_ADD(self->mem, *starts, i);
}

static uint64_t mix_line(id_maker *self, uint64_t hash, source_pos at)
{
    size_t index = 0;
    while (at.file && index < self->report->header_count &&
           strcmp(self->report->headers[index].name, at.file) != 0)
        index++;
    const source_text *file =
        index < self->report->header_count ? &self->report->headers[index] : self->source;
    if (!at.file || at.line == 0 || strcmp(file->name, at.file) != 0)
        return hash;
    line_starts *starts = &self->lines[index];
    if (starts->count == 0)
        index_lines(self, file, starts);
    if (at.line > starts->count)
        return hash;
    const char *end = file->text + (at.line < starts->count ? starts->items[at.line] : file->size);
    for (const char *next = file->text + starts->items[at.line - 1]; next < end; next++) {
        if (next + 1 < end && next[0] == '/' && (next[1] == '/' || next[1] == '*'))
            break;
        if (*next > ' ' && *next <= '~')
            hash = mix_byte(hash, (unsigned char)*next);
    }
    return hash;
}

static uint64_t hash_of(id_maker *self, const check_result *result, const result_finding *finding)
{
    uint64_t hash =
        mix_text(mix_text(empty_hash, result->name), result_finding_name(finding->kind));
    hash = mix_text(hash, finding->location);
    if (finding->kind == FINDING_FLAG)
        hash = mix_text(hash, finding->name);
    /* A sum, since which access comes first depends on the witness. */
    uint64_t sum = hash;
    for (size_t i = 0; i < finding->access_count; i++) {
        const result_event *access = &finding->accesses[i];
        sum += mix_line(self, mix_text(hash, EVENT_NAMES[access->operation]), access->at);
    }
    return sum;
}

static void assign_ids(id_maker *self, const check_result *result)
{
    index_map hashes = {0};
    uint32_t *counts = ARENA_NEW(self->mem, uint32_t, result->finding_count);
    self->failed |= !counts;
    for (size_t i = 0; !self->failed && i < result->finding_count; i++) {
        result_finding *finding = (result_finding *)&result->findings[i];
        uint64_t hash = hash_of(self, result, finding);
        uint32_t index = index_map_add(&hashes, self->mem, &hash, sizeof hash);
        if (index != NO_INDEX)
            finding->finding_id =
                arena_format(self->report->mem, "%016" PRIx64 ":%u", hash, ++counts[index]);
        self->failed |= !finding->finding_id;
    }
}

bool finding_id_assign(file_report *report, const source_text *source)
{
    id_maker self = {report, source};
    for (size_t i = 0; !self.failed && i < report->result_count; i++) {
        if (report->results[i].finding_count == 0)
            continue;
        if (!self.mem) {
            self.mem = arena_create(NULL);
            self.lines =
                self.mem ? ARENA_NEW(self.mem, line_starts, report->header_count + 1) : NULL;
        }
        self.failed = !self.lines;
        if (self.lines)
            assign_ids(&self, &report->results[i]);
    }
    arena_destroy(self.mem);
    return !self.failed;
}
