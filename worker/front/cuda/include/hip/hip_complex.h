/* HIP's names for the complex numbers. */
#pragma once
#include <cuComplex.h>

typedef float2 hipFloatComplex, hipComplex;
typedef double2 hipDoubleComplex;

#define make_hipComplex make_cuComplex
#define make_hipFloatComplex make_cuFloatComplex
#define make_hipDoubleComplex make_cuDoubleComplex
#define hipComplexFloatToDouble cuComplexFloatToDouble
#define hipComplexDoubleToFloat cuComplexDoubleToFloat
#define hipCreal cuCreal
#define hipCrealf cuCrealf
#define hipCimag cuCimag
#define hipCimagf cuCimagf
#define hipCabs cuCabs
#define hipCabsf cuCabsf
#define hipConj cuConj
#define hipConjf cuConjf
#define hipCadd cuCadd
#define hipCaddf cuCaddf
#define hipCsub cuCsub
#define hipCsubf cuCsubf
#define hipCmul cuCmul
#define hipCmulf cuCmulf
#define hipCdiv cuCdiv
#define hipCdivf cuCdivf
#define hipCfma cuCfma
#define hipCfmaf cuCfmaf

__PC_BOTH float hipCsqabsf(hipFloatComplex __a) { return __a.x * __a.x + __a.y * __a.y; }
__PC_BOTH double hipCsqabs(hipDoubleComplex __a) { return __a.x * __a.x + __a.y * __a.y; }
