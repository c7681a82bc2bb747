/* The standard headers that nvcc includes in every file. */
#pragma once

/* libstdc++'s special functions, such as std::cyl_bessel_j, take longer to parse than all else
 * here. Setting their guard leaves them out until the program itself includes <cmath>. */
#define _GLIBCXX_BITS_SPECFUN_H
#include <math.h>
#undef _GLIBCXX_BITS_SPECFUN_H
#define __PC_HAS_CMATH

#include <assert.h>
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
