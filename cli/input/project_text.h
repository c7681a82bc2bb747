/* Writes the lines of a project's file, so that project.c reads back what was meant. */
#ifndef CLI_INPUT_PROJECT_TEXT_H
#define CLI_INPUT_PROJECT_TEXT_H

#include "cli/input/request.h"
#include "common/base/bytes.h"

/* The request's models and settings, and one section with all its paths. False if the file cannot
 * hold one of the values. */
bool project_text_add_request(byte_buffer *text, const request *asked, error_info *err);

/* The heading under which a kernel's `requires` lines go. `launch` is 0 for each of them. */
void project_text_add_kernel(byte_buffer *text, const char *kernel, uint32_t launch,
                             const char *file);

bool project_text_add_setting(byte_buffer *text, const char *name, const char *value,
                              error_info *err);

/* One line, whatever `words` holds. */
void project_text_add_comment(byte_buffer *text, const char *words);

#endif
