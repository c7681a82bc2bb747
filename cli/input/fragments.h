/* Joins pieces of OpenCL C as a host program would. Each piece becomes a header of a source that
 * only includes them, so findings fall on the pieces' own lines. */
#ifndef CLI_INPUT_FRAGMENTS_H
#define CLI_INPUT_FRAGMENTS_H

#include "cli/input/project.h"

/* Adds the joined source and its pieces to the bundle. `mem` must last as long as the bundle. */
bool fragments_join(const section *from, bundle *files, arena *mem, error_info *err);

#endif
