/* The runtime API: memory, its pools, and its sharing between processes. */
#pragma once

/* clang-format off */
enum __PC(MemcpyKind) {
    __PC(MemcpyHostToHost), __PC(MemcpyHostToDevice), __PC(MemcpyDeviceToHost),
    __PC(MemcpyDeviceToDevice), __PC(MemcpyDefault)
};
enum __PC(MemoryType) {
    __PC(MemoryTypeUnregistered), __PC(MemoryTypeHost), __PC(MemoryTypeDevice), __PC(MemoryTypeManaged)
};
enum __PC(MemoryAdvise) {
    __PC(MemAdviseSetReadMostly) = 1, __PC(MemAdviseUnsetReadMostly),
    __PC(MemAdviseSetPreferredLocation), __PC(MemAdviseUnsetPreferredLocation),
    __PC(MemAdviseSetAccessedBy), __PC(MemAdviseUnsetAccessedBy), __PC(MemAdviseSetCoarseGrain)
};
enum __PC(MemRangeAttribute) {
    __PC(MemRangeAttributeReadMostly) = 1, __PC(MemRangeAttributePreferredLocation),
    __PC(MemRangeAttributeAccessedBy), __PC(MemRangeAttributeLastPrefetchLocation)
};
enum __PC(MemLocationType) {
    __PC(MemLocationTypeInvalid), __PC(MemLocationTypeDevice), __PC(MemLocationTypeHost),
    __PC(MemLocationTypeHostNuma), __PC(MemLocationTypeHostNumaCurrent)
};
enum __PC(MemAccessFlags) {
    __PC(MemAccessFlagsProtNone), __PC(MemAccessFlagsProtRead), __PC(MemAccessFlagsProtReadWrite) = 3
};
enum __PC(MemAllocationType) { __PC(MemAllocationTypeInvalid), __PC(MemAllocationTypePinned) };
enum __PC(MemAllocationHandleType) {
    __PC(MemHandleTypeNone), __PC(MemHandleTypePosixFileDescriptor), __PC(MemHandleTypeWin32),
    __PC(MemHandleTypeWin32Kmt) = 4, __PC(MemHandleTypeFabric) = 8
};
enum __PC(MemPoolAttr) {
    __PC(MemPoolReuseFollowEventDependencies) = 1, __PC(MemPoolReuseAllowOpportunistic),
    __PC(MemPoolReuseAllowInternalDependencies), __PC(MemPoolAttrReleaseThreshold),
    __PC(MemPoolAttrReservedMemCurrent), __PC(MemPoolAttrReservedMemHigh),
    __PC(MemPoolAttrUsedMemCurrent), __PC(MemPoolAttrUsedMemHigh)
};
/* clang-format on */

constexpr unsigned __PC(HostAllocDefault) = 0, __PC(HostAllocPortable) = 1,
                   __PC(HostAllocMapped) = 2, __PC(HostAllocWriteCombined) = 4,
                   __PC(HostRegisterDefault) = 0, __PC(HostRegisterPortable) = 1,
                   __PC(HostRegisterMapped) = 2, __PC(HostRegisterIoMemory) = 4,
                   __PC(HostRegisterReadOnly) = 8, __PC(MemAttachGlobal) = 1,
                   __PC(MemAttachHost) = 2, __PC(MemAttachSingle) = 4,
                   __PC(IpcMemLazyEnablePeerAccess) = 1;

__PC_HANDLE(MemPool, memPoolHandle);
struct __PC(Extent) {
    size_t width, height, depth;
};
struct __PC(Pos) {
    size_t x, y, z;
};
struct __PC(PitchedPtr) {
    void *ptr;
    size_t pitch, xsize, ysize;
};
struct __PC(PointerAttributes) {
    __PC(MemoryType) type;
    int device;
    void *devicePointer, *hostPointer;
};
struct __PC(MemLocation) {
    __PC(MemLocationType) type;
    int id;
};
struct __PC(MemAccessDesc) {
    __PC(MemLocation) location;
    __PC(MemAccessFlags) flags;
};
struct __PC(MemPoolProps) {
    __PC(MemAllocationType) allocType;
    __PC(MemAllocationHandleType) handleTypes;
    __PC(MemLocation) location;
    void *win32SecurityAttributes;
    size_t maxSize;
};
struct __PC(MemPoolPtrExportData) {
    unsigned char reserved[64];
};
struct __PC(IpcMemHandle_t) {
    char reserved[64];
};
struct __PC(IpcEventHandle_t) {
    char reserved[64];
};

#ifdef __HIP__
#define __PC_MAKER(name) hip##name make_hip##name
typedef hipPointerAttributes hipPointerAttribute_t;
#else
#define __PC_MAKER(name) cuda##name make_cuda##name
#endif
__PC_MAKER(Extent)(size_t, size_t, size_t);
__PC_MAKER(Pos)(size_t, size_t, size_t);
__PC_MAKER(PitchedPtr)(void *, size_t, size_t, size_t);

/* A function that gives a pointer takes one of any type, or of none where it is passed by name. */
#define __PC_GIVES_POINTER(name, ...)                                                              \
    __PC_CALL(name)(void **, __VA_ARGS__);                                                         \
    template <class _Tp> __PC_CALL(name)(_Tp **, __VA_ARGS__)
__PC_GIVES_POINTER(Malloc, size_t);
__PC_GIVES_POINTER(MallocHost, size_t, unsigned = 0);
__PC_GIVES_POINTER(MallocManaged, size_t, unsigned = 1);
__PC_GIVES_POINTER(MallocPitch, size_t *, size_t, size_t);
__PC_GIVES_POINTER(MallocAsync, size_t, __PC(Stream_t));
__PC_GIVES_POINTER(MallocAsync, size_t, __PC(MemPool_t), __PC(Stream_t));
__PC_GIVES_POINTER(MallocFromPoolAsync, size_t, __PC(MemPool_t), __PC(Stream_t));
__PC_GIVES_POINTER(HostAlloc, size_t, unsigned);
__PC_GIVES_POINTER(HostGetDevicePointer, void *, unsigned);
__PC_CALL(Malloc3D)(__PC(PitchedPtr) *, __PC(Extent));
__PC_CALL(Free)(void *);
__PC_CALL(FreeHost)(void *);
__PC_CALL(FreeAsync)(void *, __PC(Stream_t));
__PC_CALL(HostRegister)(void *, size_t, unsigned);
__PC_CALL(HostUnregister)(void *);
__PC_CALL(HostGetFlags)(unsigned *, void *);
__PC_CALL(MemGetInfo)(size_t *, size_t *);
__PC_CALL(PointerGetAttributes)(__PC(PointerAttributes) *, const void *);
__PC_CALL(MemAdvise)(const void *, size_t, __PC(MemoryAdvise), int);
__PC_CALL(MemAdvise)(const void *, size_t, __PC(MemoryAdvise), __PC(MemLocation));
__PC_CALL(MemPrefetchAsync)(const void *, size_t, int, __PC(Stream_t) = 0);
__PC_CALL(MemPrefetchAsync)(const void *, size_t, __PC(MemLocation), unsigned, __PC(Stream_t) = 0);
__PC_CALL(MemRangeGetAttribute)(void *, size_t, __PC(MemRangeAttribute), const void *, size_t);
__PC_CALL(StreamAttachMemAsync)(__PC(Stream_t), const void *, size_t = 0, unsigned = 4);

#define __PC_WITH_ASYNC(name, ...)                                                                 \
    __PC_CALL(name)(__VA_ARGS__);                                                                  \
    __PC_CALL(name##Async)(__VA_ARGS__, __PC(Stream_t) = 0)
__PC_WITH_ASYNC(Memcpy, void *, const void *, size_t, __PC(MemcpyKind));
__PC_WITH_ASYNC(Memcpy2D, void *, size_t, const void *, size_t, size_t, size_t, __PC(MemcpyKind));
__PC_WITH_ASYNC(MemcpyPeer, void *, int, const void *, int, size_t);
__PC_WITH_ASYNC(Memset, void *, int, size_t);
__PC_WITH_ASYNC(Memset2D, void *, size_t, int, size_t, size_t);
__PC_WITH_ASYNC(Memset3D, __PC(PitchedPtr), int, __PC(Extent));

namespace __pc
{
/* A variable of the device, of any type. Host code that passes one thereby names it. */
struct __symbol {
    const volatile void *__address;
    template <class _Tp>
    __symbol(const _Tp &__variable) : __address(__builtin_addressof(__variable))
    {
    }
};
} // namespace __pc
__PC_WITH_ASYNC(MemcpyToSymbol, __pc::__symbol, const void *, size_t, size_t = 0,
                __PC(MemcpyKind) = __PC(MemcpyHostToDevice));
__PC_WITH_ASYNC(MemcpyFromSymbol, void *, __pc::__symbol, size_t, size_t = 0,
                __PC(MemcpyKind) = __PC(MemcpyDeviceToHost));
__PC_CALL(GetSymbolAddress)(void **, __pc::__symbol);
__PC_CALL(GetSymbolSize)(size_t *, __pc::__symbol);

__PC_CALL(DeviceGetDefaultMemPool)(__PC(MemPool_t) *, int);
__PC_CALL(DeviceGetMemPool)(__PC(MemPool_t) *, int);
__PC_CALL(DeviceSetMemPool)(int, __PC(MemPool_t));
__PC_CALL(MemPoolCreate)(__PC(MemPool_t) *, const __PC(MemPoolProps) *);
__PC_CALL(MemPoolDestroy)(__PC(MemPool_t));
__PC_CALL(MemPoolTrimTo)(__PC(MemPool_t), size_t);
__PC_CALL(MemPoolGetAttribute)(__PC(MemPool_t), __PC(MemPoolAttr), void *);
__PC_CALL(MemPoolSetAttribute)(__PC(MemPool_t), __PC(MemPoolAttr), void *);
__PC_CALL(MemPoolGetAccess)(__PC(MemAccessFlags) *, __PC(MemPool_t), __PC(MemLocation) *);
__PC_CALL(MemPoolSetAccess)(__PC(MemPool_t), const __PC(MemAccessDesc) *, size_t);
__PC_CALL(MemPoolExportPointer)(__PC(MemPoolPtrExportData) *, void *);
__PC_CALL(MemPoolImportPointer)(void **, __PC(MemPool_t), __PC(MemPoolPtrExportData) *);
__PC_CALL(MemPoolExportToShareableHandle)
(void *, __PC(MemPool_t), __PC(MemAllocationHandleType), unsigned);
__PC_CALL(MemPoolImportFromShareableHandle)
(__PC(MemPool_t) *, void *, __PC(MemAllocationHandleType), unsigned);

__PC_CALL(IpcGetMemHandle)(__PC(IpcMemHandle_t) *, void *);
__PC_CALL(IpcOpenMemHandle)(void **, __PC(IpcMemHandle_t), unsigned);
__PC_CALL(IpcCloseMemHandle)(void *);
__PC_CALL(IpcGetEventHandle)(__PC(IpcEventHandle_t) *, __PC(Event_t));
__PC_CALL(IpcOpenEventHandle)(__PC(Event_t) *, __PC(IpcEventHandle_t));

#ifdef __HIP__
constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
                   hipHostMallocWriteCombined = 4, hipHostMallocCoherent = 1u << 30,
                   hipHostMallocNonCoherent = 1u << 31, hipDeviceMallocDefault = 0,
                   hipDeviceMallocFinegrained = 1, hipDeviceMallocUncached = 3;
__PC_GIVES_POINTER(HostMalloc, size_t, unsigned = 0);
__PC_GIVES_POINTER(ExtMallocWithFlags, size_t, unsigned);
hipError_t hipHostFree(void *);
hipError_t hipMemcpyWithStream(void *, const void *, size_t, hipMemcpyKind, hipStream_t);
__PC_WITH_ASYNC(MemcpyHtoD, void *, const void *, size_t);
__PC_WITH_ASYNC(MemcpyDtoH, void *, const void *, size_t);
__PC_WITH_ASYNC(MemcpyDtoD, void *, const void *, size_t);
__PC_WITH_ASYNC(MemsetD8, void *, unsigned char, size_t);
__PC_WITH_ASYNC(MemsetD32, void *, int, size_t);
#endif
