/* The names by which users call a kernel. In C++ there are several for each. */
#ifndef WORKER_FRONT_DIRECTIVES_KERNEL_NAMES_H
#define WORKER_FRONT_DIRECTIVES_KERNEL_NAMES_H

#include "common/options/kernel_scope.h"
#include "worker/ir/module.h"

/* As kernel_name_means, and its linkage name also does. */
bool kernel_is_called(const kernel_entry *kernel, const char *wanted);

/* How much of the text is a kernel's name, such as `ns::reduce<float, 256>`. */
size_t kernel_name_length(const char *text, size_t first_word);

#endif
