/* Executions as the field draws them: a column for each thread, inside its work-group. */
#include "common/report/formats.h"

#include "common/report/events.h"
#include "common/result/wording.h"

#include <inttypes.h>
#include <string.h>

/* Within quotes. Graphviz reads both backslashes and HTML's entities there. */
static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            fputs("&amp;", out);
        else if (*text == '"' || *text == '\\')
            fprintf(out, "\\%c", *text);
        else
            fputc((unsigned char)*text < ' ' ? '?' : *text, out);
    }
}

static const char *color_of(const char *kind)
{
    static const char *const colors[][2] = {
        {"rf", "#b42318"},  {"co", "#175cd3"},   {"fr", "#b54708"}, {"sw", "#067647"},
        {"bar", "#067647"}, {"race", "#c11574"}, {"sb", "#344054"}};
    for (size_t i = 0; i < sizeof colors / sizeof *colors; i++)
        if (strcmp(colors[i][0], kind) == 0)
            return colors[i][1];
    return "#6938ef";
}

static void write_event(FILE *out, const result_event *event, size_t index)
{
    fprintf(out, "  e%zu [label=\"", index);
    put_escaped(out, report_action(event).text);
    if (event->at.line)
        fprintf(out, "\\nline %" PRIu32, event->at.line);
    fputs("\"]\n", out);
}

/* Graphviz joins subgraphs of one name, so a group's threads need not be neighbours. */
static void write_threads(FILE *out, program_language language, const result_witness *witness)
{
    for (size_t first = 0, end = 0; first < witness->event_count; first = end) {
        const result_event *event = &witness->events[first];
        if (event->work_group >= 0)
            fprintf(out,
                    "subgraph cluster_d%" PRId32 "g%" PRId32 " { style=dashed label=\"%s %" PRId32
                    ", device %" PRId32 "\"\n",
                    event->device, event->work_group, WORDED(language, "work-group"),
                    event->work_group, event->device);
        fprintf(out, "subgraph cluster_t%zu { style=rounded color=\"#98a2b3\" label=\"", first);
        put_escaped(out, event->thread);
        fputs("\"\n", out);
        for (;
             end < witness->event_count && strcmp(witness->events[end].thread, event->thread) == 0;
             end++)
            write_event(out, &witness->events[end], end);
        fputs(event->work_group >= 0 ? "}}\n" : "}\n", out);
    }
}

static void write_edge(FILE *out, const result_witness *witness, const result_edge *edge,
                       bool is_faint, bool is_bold)
{
    const char *color = is_faint ? "#98a2b3" : color_of(edge->kind);
    bool is_order =
        strcmp(edge->kind, "sb") == 0 || strcmp(witness->events[edge->from].thread, "init") == 0;
    fprintf(out, "e%" PRIu32 " -> e%" PRIu32 " [label=\" ", edge->from, edge->to);
    put_escaped(out, edge->kind);
    fprintf(out, "\" color=\"%s\" fontcolor=\"%s\"%s%s%s]\n", color, color,
            is_order ? "" : " constraint=false", is_bold ? " penwidth=2.5" : "",
            strcmp(edge->kind, "race") == 0 ? " dir=both style=dashed" : "");
}

static bool is_among(const result_edge *edge, const diff_cycle *cycle)
{
    for (size_t i = 0; cycle && i < cycle->step_count; i++)
        if (cycle->steps[i].from == edge->from && cycle->steps[i].to == edge->to &&
            strcmp(cycle->steps[i].kind, edge->kind) == 0)
            return true;
    return false;
}

static void write_graph(FILE *out, program_language language, const char *const *title,
                        const result_witness *witness, const diff_cycle *cycle)
{
    fputs("digraph { labelloc=t newrank=true fontname=Helvetica label=\"", out);
    for (; *title; title++)
        put_escaped(out, *title);
    fputs("\"\nnode [shape=box fontname=Helvetica fontsize=11]\nedge [fontname=Helvetica "
          "fontsize=11]\n",
          out);
    write_threads(out, language, witness);
    for (size_t i = 0; i < witness->edge_count; i++)
        if (!is_among(&witness->edges[i], cycle))
            write_edge(out, witness, &witness->edges[i], cycle != NULL, false);
    for (size_t i = 0; cycle && i < cycle->step_count; i++)
        write_edge(out, witness, &cycle->steps[i], false, true);
    fputs("}\n", out);
}

void dot_write_file(FILE *out, const file_report *report)
{
    for (const check_result *result = report->results;
         result && result < report->results + report->result_count; result++)
        for (size_t i = 0; i < result->finding_count; i++)
            if (result->findings[i].witness.event_count > 0)
                write_graph(out, result->language,
                            (const char *[]){result->file, " under ", result->model, ": ",
                                             result->findings[i].message, NULL},
                            &result->findings[i].witness, NULL);
    for (size_t i = 0; i < report->diff_count; i++) {
        const check_diff *diff = &report->diffs[i];
        for (size_t k = 0; k < diff->cycles.count; k++) {
            const diff_cycle *cycle = &diff->cycles.items[k];
            const check_result *allows = diff->sides[cycle->side].result;
            write_graph(out, allows->language,
                        (const char *[]){allows->file, ": ", allows->model, " allows this, and ",
                                         diff->sides[!cycle->side].result->model, " forbids it by ",
                                         cycle->axiom, NULL},
                        &cycle->witness, cycle);
        }
    }
}
