/* The runtime API's errors. Host code is compiled but never run, so in these headers only names and
 * types matter, and most enumerators are simply numbered in order. */
#pragma once

#define __PC_ERROR(name) __PC(Error##name)
/* clang-format off */
enum __PC(Error) {
    __PC(Success), __PC_ERROR(InvalidValue), __PC_ERROR(MemoryAllocation),
    __PC_ERROR(InitializationError), __PC_ERROR(CudartUnloading), __PC_ERROR(ProfilerDisabled),
    __PC_ERROR(ProfilerNotInitialized), __PC_ERROR(ProfilerAlreadyStarted),
    __PC_ERROR(ProfilerAlreadyStopped), __PC_ERROR(InvalidConfiguration),
    __PC_ERROR(InvalidPitchValue), __PC_ERROR(InvalidSymbol), __PC_ERROR(InvalidHostPointer),
    __PC_ERROR(InvalidDevicePointer), __PC_ERROR(InvalidTexture), __PC_ERROR(InvalidTextureBinding),
    __PC_ERROR(InvalidChannelDescriptor), __PC_ERROR(InvalidMemcpyDirection),
    __PC_ERROR(AddressOfConstant), __PC_ERROR(TextureFetchFailed), __PC_ERROR(TextureNotBound),
    __PC_ERROR(SynchronizationError), __PC_ERROR(InvalidFilterSetting),
    __PC_ERROR(InvalidNormSetting), __PC_ERROR(MixedDeviceExecution), __PC_ERROR(NotYetImplemented),
    __PC_ERROR(MemoryValueTooLarge), __PC_ERROR(StubLibrary), __PC_ERROR(InsufficientDriver),
    __PC_ERROR(CallRequiresNewerDriver), __PC_ERROR(InvalidSurface),
    __PC_ERROR(DuplicateVariableName), __PC_ERROR(DuplicateTextureName),
    __PC_ERROR(DuplicateSurfaceName), __PC_ERROR(DevicesUnavailable),
    __PC_ERROR(IncompatibleDriverContext), __PC_ERROR(MissingConfiguration),
    __PC_ERROR(PriorLaunchFailure), __PC_ERROR(LaunchMaxDepthExceeded),
    __PC_ERROR(LaunchFileScopedTex), __PC_ERROR(LaunchFileScopedSurf),
    __PC_ERROR(SyncDepthExceeded), __PC_ERROR(LaunchPendingCountExceeded),
    __PC_ERROR(InvalidDeviceFunction), __PC_ERROR(NoDevice), __PC_ERROR(InvalidDevice),
    __PC_ERROR(DeviceNotLicensed), __PC_ERROR(StartupFailure), __PC_ERROR(InvalidKernelImage),
    __PC_ERROR(DeviceUninitialized), __PC_ERROR(MapBufferObjectFailed),
    __PC_ERROR(UnmapBufferObjectFailed), __PC_ERROR(ArrayIsMapped), __PC_ERROR(AlreadyMapped),
    __PC_ERROR(NoKernelImageForDevice), __PC_ERROR(AlreadyAcquired), __PC_ERROR(NotMapped),
    __PC_ERROR(NotMappedAsArray), __PC_ERROR(NotMappedAsPointer), __PC_ERROR(ECCUncorrectable),
    __PC_ERROR(UnsupportedLimit), __PC_ERROR(DeviceAlreadyInUse), __PC_ERROR(PeerAccessUnsupported),
    __PC_ERROR(InvalidPtx), __PC_ERROR(InvalidGraphicsContext), __PC_ERROR(NvlinkUncorrectable),
    __PC_ERROR(JitCompilerNotFound), __PC_ERROR(UnsupportedPtxVersion), __PC_ERROR(InvalidSource),
    __PC_ERROR(FileNotFound), __PC_ERROR(SharedObjectSymbolNotFound),
    __PC_ERROR(SharedObjectInitFailed), __PC_ERROR(OperatingSystem),
    __PC_ERROR(InvalidResourceHandle), __PC_ERROR(IllegalState), __PC_ERROR(SymbolNotFound),
    __PC_ERROR(NotReady), __PC_ERROR(IllegalAddress), __PC_ERROR(LaunchOutOfResources),
    __PC_ERROR(LaunchTimeout), __PC_ERROR(LaunchIncompatibleTexturing),
    __PC_ERROR(PeerAccessAlreadyEnabled), __PC_ERROR(PeerAccessNotEnabled),
    __PC_ERROR(SetOnActiveProcess), __PC_ERROR(ContextIsDestroyed), __PC_ERROR(Assert),
    __PC_ERROR(TooManyPeers), __PC_ERROR(HostMemoryAlreadyRegistered),
    __PC_ERROR(HostMemoryNotRegistered), __PC_ERROR(HardwareStackError),
    __PC_ERROR(IllegalInstruction), __PC_ERROR(MisalignedAddress), __PC_ERROR(InvalidAddressSpace),
    __PC_ERROR(InvalidPc), __PC_ERROR(LaunchFailure), __PC_ERROR(CooperativeLaunchTooLarge),
    __PC_ERROR(NotPermitted), __PC_ERROR(NotSupported), __PC_ERROR(SystemNotReady),
    __PC_ERROR(SystemDriverMismatch), __PC_ERROR(CompatNotSupportedOnDevice),
    __PC_ERROR(StreamCaptureUnsupported), __PC_ERROR(StreamCaptureInvalidated),
    __PC_ERROR(StreamCaptureMerge), __PC_ERROR(StreamCaptureUnmatched),
    __PC_ERROR(StreamCaptureUnjoined), __PC_ERROR(StreamCaptureIsolation),
    __PC_ERROR(StreamCaptureImplicit), __PC_ERROR(CapturedEvent),
    __PC_ERROR(StreamCaptureWrongThread), __PC_ERROR(Timeout), __PC_ERROR(GraphExecUpdateFailure),
    __PC_ERROR(InvalidClusterSize), __PC_ERROR(Unknown), __PC_ERROR(ApiFailureBase),
#ifdef __HIP__
    hipErrorOutOfMemory = hipErrorMemoryAllocation, hipErrorNotInitialized = hipErrorInitializationError,
    hipErrorInvalidHandle = hipErrorInvalidResourceHandle, hipErrorNotFound = hipErrorSymbolNotFound,
    hipErrorNoBinaryForGpu = hipErrorNoKernelImageForDevice,
    hipErrorDeinitialized = hipErrorCudartUnloading, hipErrorLaunchTimeOut = hipErrorLaunchTimeout,
    hipErrorInvalidContext = hipErrorDeviceUninitialized, hipErrorInvalidImage = hipErrorInvalidKernelImage
#endif
};
/* clang-format on */
typedef __PC(Error) __PC(Error_t);

/* Starts the declaration of a function of the API. */
#define __PC_CALL(name) __PC(Error_t) __PC(name)
/* The vendor's structs, which a program may declare ahead, have these tags. */
#ifdef __HIP__
#define __PC_HANDLE(name, tag) typedef struct ihip##name##_t *hip##name##_t
#else
#define __PC_HANDLE(name, tag) typedef struct CU##tag##_st *cuda##name##_t
#endif

__PC_CALL(GetLastError)();
__PC_CALL(PeekAtLastError)();
const char *__PC(GetErrorName)(__PC(Error_t));
const char *__PC(GetErrorString)(__PC(Error_t));
