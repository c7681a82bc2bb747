#include "common/base/line_index.h"

enum { LINES_BETWEEN_MARKS = 64 };

static indexed_text *find_text(line_index *index, const source_text *source)
{
    for (size_t i = 0; i < index->texts.count; i++)
        if (index->texts.items[i].text == source->text)
            return &index->texts.items[i];
    if (!index->mem)
        index->mem = arena_create(NULL);
    return index->mem && LIST_ADD(index->mem, index->texts, (indexed_text){source->text})
               ? &index->texts.items[index->texts.count - 1]
               : NULL;
}

const char *line_index_find(line_index *index, const source_text *source, uint32_t *number)
{
    size_t passed = *number ? (*number - 1) / LINES_BETWEEN_MARKS : 0;
    indexed_text *known = index && passed ? find_text(index, source) : NULL;
    size_t marks = known ? known->marks.count : 0;
    passed = passed < marks ? passed : marks;
    const char *start = passed ? known->marks.items[passed - 1] : source_without_bom(source).text;
    const char *end = source->text + source->size;
    uint32_t line = (uint32_t)passed * LINES_BETWEEN_MARKS + 1;
    for (const char *line_end; line < *number && (line_end = source_line_end(start, end)) < end;
         line++) {
        start = source_next_line(line_end, end);
        if (known && line == (known->marks.count + 1) * LINES_BETWEEN_MARKS)
            (void)LIST_ADD(index->mem, known->marks, start);
    }
    *number = line;
    return start;
}

void line_index_release(line_index *index)
{
    arena_destroy(index->mem);
    *index = (line_index){0};
}
