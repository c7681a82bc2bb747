/* The standard headers that nvcc includes in every file. */
#pragma once

/* libstdc++'s special functions, such as std::cyl_bessel_j, take longer to parse than all else
 * here. Setting their guard leaves them out until the program itself includes <cmath>. */
#define _GLIBCXX_BITS_SPECFUN_H
#include <math.h>
#undef _GLIBCXX_BITS_SPECFUN_H
#define __PC_HAS_CMATH

/* Annotated kernels define this as a macro, and the C library declares a function of that name. */
#pragma push_macro("__assert")
#undef __assert
#include <assert.h>
#pragma pop_macro("__assert")
#include <ctype.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <limits>
#include <new>
#include <type_traits>
#include <utility>
