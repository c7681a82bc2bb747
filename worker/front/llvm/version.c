/* What differs between versions of LLVM. Only this file is compiled for each. */
#include "worker/front/llvm/private.h"
