/* The names of C++ functions, spelt the same whichever reader found them. */
#ifndef WORKER_FRONT_CUDA_NAMES_H
#define WORKER_FRONT_CUDA_NAMES_H

/* Drops, in place, what nobody types: `256U` becomes `256` and `> >` becomes `>>`, and an unnamed
 * namespace goes. */
void cuda_tidy_name(char *name);

#endif
