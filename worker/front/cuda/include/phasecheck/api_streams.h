/* The runtime API: streams, events, kernels and launches. */
#pragma once

__PC_HANDLE(Stream, stream);
__PC_HANDLE(Event, event);
__PC_HANDLE(Function, func);
typedef void (*__PC(StreamCallback_t))(__PC(Stream_t), __PC(Error_t), void *);
typedef void (*__PC(HostFn_t))(void *);

/* The default is a flag, but as a literal 0 it is also used as the null stream. */
#ifdef __HIP__
#define hipStreamDefault 0
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)
#else
#define cudaStreamDefault 0
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)
#endif
constexpr unsigned __PC(StreamNonBlocking) = 1, __PC(EventDefault) = 0, __PC(EventBlockingSync) = 1,
                   __PC(EventDisableTiming) = 2, __PC(EventInterprocess) = 4,
                   __PC(EventRecordDefault) = 0, __PC(EventRecordExternal) = 1,
                   __PC(EventWaitDefault) = 0, __PC(EventWaitExternal) = 1,
                   __PC(OccupancyDefault) = 0, __PC(OccupancyDisableCachingOverride) = 1;

/* clang-format off */
enum __PC(AccessProperty) {
    __PC(AccessPropertyNormal), __PC(AccessPropertyStreaming), __PC(AccessPropertyPersisting)
};
enum __PC(SynchronizationPolicy) {
    __PC(SyncPolicyAuto) = 1, __PC(SyncPolicySpin), __PC(SyncPolicyYield), __PC(SyncPolicyBlockingSync)
};
typedef enum __PC(LaunchAttributeID) {
    __PC(LaunchAttributeIgnore), __PC(LaunchAttributeAccessPolicyWindow),
    __PC(LaunchAttributeCooperative), __PC(LaunchAttributeSynchronizationPolicy),
    __PC(LaunchAttributeClusterDimension), __PC(LaunchAttributeProgrammaticStreamSerialization),
    __PC(LaunchAttributePriority), __PC(StreamAttributeAccessPolicyWindow),
    __PC(StreamAttributeSynchronizationPolicy), __PC(StreamAttributePriority),
    __PC(KernelNodeAttributeAccessPolicyWindow), __PC(KernelNodeAttributeCooperative)
} __PC(StreamAttrID), __PC(KernelNodeAttrID);
enum __PC(FuncAttribute) {
    __PC(FuncAttributeMaxDynamicSharedMemorySize) = 8,
    __PC(FuncAttributePreferredSharedMemoryCarveout), __PC(FuncAttributeNonPortableClusterSizeAllowed)
};
enum __PC(SharedCarveout) {
    __PC(SharedmemCarveoutDefault) = -1, __PC(SharedmemCarveoutMaxL1), __PC(SharedmemCarveoutMaxShared) = 100
};
/* clang-format on */

struct __PC(AccessPolicyWindow) {
    void *base_ptr;
    size_t num_bytes;
    float hitRatio;
    __PC(AccessProperty) hitProp, missProp;
};
typedef union __PC(LaunchAttributeValue) {
    __PC(AccessPolicyWindow) accessPolicyWindow;
    __PC(SynchronizationPolicy) syncPolicy;
    struct {
        unsigned x, y, z;
    } clusterDim;
    int cooperative, programmaticStreamSerializationAllowed, priority;
} __PC(StreamAttrValue), __PC(KernelNodeAttrValue);
struct __PC(LaunchAttribute) {
    __PC(LaunchAttributeID) id;
    __PC(LaunchAttributeValue) val;
};
struct __PC(LaunchConfig_t) {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    __PC(Stream_t) stream;
    __PC(LaunchAttribute) * attrs;
    unsigned numAttrs;
};
struct __PC(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, cacheModeCA,
        maxDynamicSharedSizeBytes, preferredShmemCarveout;
};

__PC_CALL(StreamCreate)(__PC(Stream_t) *);
__PC_CALL(StreamCreateWithFlags)(__PC(Stream_t) *, unsigned);
__PC_CALL(StreamCreateWithPriority)(__PC(Stream_t) *, unsigned, int);
__PC_CALL(StreamDestroy)(__PC(Stream_t));
__PC_CALL(StreamQuery)(__PC(Stream_t));
__PC_CALL(StreamSynchronize)(__PC(Stream_t));
__PC_CALL(StreamWaitEvent)(__PC(Stream_t), __PC(Event_t), unsigned = 0);
__PC_CALL(StreamAddCallback)(__PC(Stream_t), __PC(StreamCallback_t), void *, unsigned);
__PC_CALL(StreamGetFlags)(__PC(Stream_t), unsigned *);
__PC_CALL(StreamGetPriority)(__PC(Stream_t), int *);
__PC_CALL(StreamGetId)(__PC(Stream_t), unsigned long long *);
__PC_CALL(StreamGetAttribute)(__PC(Stream_t), __PC(StreamAttrID), __PC(StreamAttrValue) *);
__PC_CALL(StreamSetAttribute)(__PC(Stream_t), __PC(StreamAttrID), const __PC(StreamAttrValue) *);
__PC_CALL(LaunchHostFunc)(__PC(Stream_t), __PC(HostFn_t), void *);

__PC_CALL(EventCreate)(__PC(Event_t) *, unsigned = 0);
__PC_CALL(EventCreateWithFlags)(__PC(Event_t) *, unsigned);
__PC_CALL(EventDestroy)(__PC(Event_t));
__PC_CALL(EventRecord)(__PC(Event_t), __PC(Stream_t) = 0);
__PC_CALL(EventRecordWithFlags)(__PC(Event_t), __PC(Stream_t) = 0, unsigned = 0);
__PC_CALL(EventQuery)(__PC(Event_t));
__PC_CALL(EventSynchronize)(__PC(Event_t));
__PC_CALL(EventElapsedTime)(float *, __PC(Event_t), __PC(Event_t));

/* Clang turns `<<<...>>>` into calls of these. */
extern "C" {
__PC_CALL(LaunchKernel)(const void *, dim3, dim3, void **, size_t = 0, __PC(Stream_t) = 0);
#ifdef __HIP__
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
#else
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
#endif
}

/* A kernel is given as a pointer to a function of any type, or to void. */
#define __PC_KERNEL_CALL(name) template <class _Kernel> __PC_CALL(name)
__PC_KERNEL_CALL(LaunchKernel)(_Kernel *, dim3, dim3, void **, size_t = 0, __PC(Stream_t) = 0);
__PC_KERNEL_CALL(LaunchCooperativeKernel)
(_Kernel *, dim3, dim3, void **, size_t = 0, __PC(Stream_t) = 0);
__PC_CALL(LaunchKernelExC)(const __PC(LaunchConfig_t) *, const void *, void **);
__PC_KERNEL_CALL(FuncGetAttributes)(__PC(FuncAttributes) *, _Kernel *);
__PC_KERNEL_CALL(FuncSetAttribute)(_Kernel *, __PC(FuncAttribute), int);
__PC_KERNEL_CALL(FuncSetCacheConfig)(_Kernel *, __PC(FuncCache));
__PC_KERNEL_CALL(FuncSetSharedMemConfig)(_Kernel *, __PC(SharedMemConfig));
__PC_KERNEL_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int *, _Kernel *, int, size_t);
__PC_KERNEL_CALL(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
(int *, _Kernel *, int, size_t, unsigned);
__PC_KERNEL_CALL(OccupancyAvailableDynamicSMemPerBlock)(size_t *, _Kernel *, int, int);
__PC_KERNEL_CALL(OccupancyMaxPotentialBlockSize)(int *, int *, _Kernel *, size_t = 0, int = 0);
__PC_KERNEL_CALL(OccupancyMaxPotentialBlockSizeWithFlags)
(int *, int *, _Kernel *, size_t = 0, int = 0, unsigned = 0);

/* These have bodies, since an argument may be of a type that has no linkage, such as a lambda's. */
template <class _Size, class _Kernel>
__PC_CALL(OccupancyMaxPotentialBlockSizeVariableSMem)
(int *__grid, int *__block, _Kernel *__kernel, _Size, int = 0)
{
    return __PC(OccupancyMaxPotentialBlockSize)(__grid, __block, __kernel);
}

template <class... _Parameters, class... _Arguments>
__PC_CALL(LaunchKernelEx)
(const __PC(LaunchConfig_t) * __launch, void (*__kernel)(_Parameters...), _Arguments &&...)
{
    return __PC(LaunchKernelExC)(__launch, (const void *)__kernel, nullptr);
}

#ifdef __HIP__
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#define HIP_LAUNCH_PARAM_END ((void *)3)
typedef hipLimit hipLimit_t;
typedef hipFuncCache hipFuncCache_t;
typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
__PC_HANDLE(Module, );
__PC_HANDLE(Ctx, );
hipError_t hipInit(unsigned);
hipError_t hipDeviceGet(hipDevice_t *, int);
hipError_t hipDeviceGetName(char *, int, hipDevice_t);
hipError_t hipDeviceTotalMem(size_t *, hipDevice_t);
hipError_t hipModuleLoad(hipModule_t *, const char *);
hipError_t hipModuleLoadData(hipModule_t *, const void *);
hipError_t hipModuleUnload(hipModule_t);
hipError_t hipModuleGetFunction(hipFunction_t *, hipModule_t, const char *);
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t, void **, void **);

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(symbol) symbol
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define __PC_LAUNCH(kernel, grid, block, shared, stream, ...)                                      \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)
#define hipLaunchKernelGGL(kernel, ...) __PC_LAUNCH((kernel), __VA_ARGS__)
#endif
