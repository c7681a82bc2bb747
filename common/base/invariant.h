/* Assertions stay on in every build. One that costs too much for a release is written
 * `assert(!COSTLY_CHECKS || ...)`, so that it is always compiled, and runs in sanitizer builds. */
#ifndef COMMON_BASE_INVARIANT_H
#define COMMON_BASE_INVARIANT_H

#include <assert.h>

#ifdef __clang_analyzer__ /* which would take the disabled ones for constants */
#define COSTLY_CHECKS 1
#elif !defined(COSTLY_CHECKS)
#define COSTLY_CHECKS 0
#endif

#endif
