/* Writes litmus tests that phasecheck has made into a folder. */
#ifndef CLI_COMMANDS_TEST_FILES_H
#define CLI_COMMANDS_TEST_FILES_H

#include "common/bundle/bundle.h"

/* These make the folder and its parents, and replace files of the same names. */
bool test_files_write_suite(const char *folder, const bundle *tasks, error_info *err);
bool test_files_write_laws(const char *folder, const json_t *laws, error_info *err);

/* Writes `test` under its name, which may have folders, unless that is the file `original`. */
bool test_files_write_copy(const char *folder, const source_text *test, const char *original,
                           error_info *err);

#endif
