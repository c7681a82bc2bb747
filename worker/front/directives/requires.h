/* What the two halves of the reader of @Requires share: its grammar, and the names in it. */
#ifndef WORKER_FRONT_DIRECTIVES_REQUIRES_H
#define WORKER_FRONT_DIRECTIVES_REQUIRES_H

#include "worker/front/directives/binding.h"

/* Each of these reads a name, and gives the leaf that it stands for. After a failure, and for
 * another kernel's argument, the leaf means nothing. */
contract_node requires_read_scalar(binder *self, argument_names *names);

/* `op` is one of the operators that take a buffer. */
contract_node requires_read_buffer(binder *self, argument_names *names, contract_operator op);

#endif
