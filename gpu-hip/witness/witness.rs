//! The HIP table against hip-runtime-sys, which others generated from the headers of HIP 5.4.

#[allow(dead_code, reason = "only the descriptions are read")]
#[path = "../src/sys.rs"]
mod sys;

#[path = "../src/codes.rs"]
mod codes;

use std::collections::BTreeMap;
use std::mem::offset_of;

use hip_runtime_sys as theirs;

/// What ROCm 6 changed, and a macro that their bindings lack.
const UNWITNESSED: [&str; 6] = [
    "hipMemoryTypeHost",
    "hipMemoryTypeDevice",
    "hipMemoryTypeManaged",
    "hipPointerAttribute_t",
    "hipDeviceProp_tR0600",
    "hipCpuDeviceId",
];

/// Their value for each name, from groups of names that share a path.
macro_rules! values {
    ($($scope:ident { $($name:ident)* })*) => {
        BTreeMap::from([$($((stringify!($name), $scope::$name as i64),)*)*])
    };
}

/// Their size and offsets for each struct.
macro_rules! layouts {
    ($($name:ident { $($field:ident)* })*) => {
        BTreeMap::from([$((
            stringify!($name),
            (size_of::<theirs::$name>(), vec![$((stringify!($field), offset_of!(theirs::$name, $field))),*]),
        )),*])
    };
}

#[test]
fn constants_and_error_codes_agree() {
    use theirs::{
        hipDeviceAttribute_t, hipError_t, hipFunction_attribute, hipMemcpyKind, hipMemoryAdvise,
    };

    let expected = values! {
        theirs {
            hipHostMallocPortable hipHostMallocMapped hipHostMallocCoherent hipMemAttachGlobal
            hipStreamNonBlocking hipEventBlockingSync hipEventDisableTiming
            hipHostRegisterPortable hipHostRegisterMapped
        }
        hipMemoryAdvise {
            hipMemAdviseSetReadMostly hipMemAdviseUnsetReadMostly
            hipMemAdviseSetPreferredLocation hipMemAdviseUnsetPreferredLocation
            hipMemAdviseSetAccessedBy hipMemAdviseUnsetAccessedBy
        }
        hipDeviceAttribute_t {
            hipDeviceAttributeMaxSharedMemoryPerMultiprocessor hipDeviceAttributeMaxRegistersPerBlock
            hipDeviceAttributeMaxRegistersPerMultiprocessor hipDeviceAttributeMemoryClockRate
            hipDeviceAttributeMemoryBusWidth hipDeviceAttributeL2CacheSize
            hipDeviceAttributeIntegrated hipDeviceAttributeCanMapHostMemory
            hipDeviceAttributeConcurrentKernels hipDeviceAttributeCooperativeLaunch
        }
        hipMemcpyKind { hipMemcpyDefault }
        hipFunction_attribute {
            HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES HIP_FUNC_ATTRIBUTE_NUM_REGS
        }
        hipError_t {
            hipErrorNoDevice hipErrorOutOfMemory hipErrorInvalidValue
            hipErrorInvalidConfiguration hipErrorInvalidPitchValue hipErrorInvalidSymbol
            hipErrorInvalidDevicePointer hipErrorInvalidMemcpyDirection
            hipErrorInvalidDeviceFunction hipErrorInvalidDevice hipErrorInvalidImage
            hipErrorNoBinaryForGpu hipErrorInvalidKernelFile hipErrorInvalidHandle
            hipErrorNotFound hipErrorLaunchOutOfResources hipErrorPeerAccessAlreadyEnabled
            hipErrorPeerAccessNotEnabled hipErrorHostMemoryAlreadyRegistered
            hipErrorHostMemoryNotRegistered hipErrorCooperativeLaunchTooLarge
            hipErrorPeerAccessUnsupported hipErrorNotSupported hipErrorIllegalAddress
            hipErrorLaunchTimeOut hipErrorAssert hipErrorLaunchFailure hipErrorDeinitialized
            hipErrorECCNotCorrectable hipErrorNotInitialized hipErrorInsufficientDriver
            hipErrorInvalidContext hipErrorSharedObjectInitFailed hipErrorOperatingSystem
            hipErrorNotReady hipErrorContextIsDestroyed hipErrorStreamCaptureUnsupported
            hipErrorUnknown hipErrorRuntimeMemory hipErrorRuntimeOther hipErrorInvalidSource
        }
    };
    for (name, value) in sys::CONSTANTS.iter().copied().chain(codes::CODES.constants()) {
        if !UNWITNESSED.contains(&name) {
            assert_eq!(Some(&value), expected.get(name), "{name}");
        }
    }
}

#[test]
fn layouts_agree() {
    let expected = layouts! {
        dim3 { x y z }
        hipPos { x y z }
        hipExtent { width height depth }
        hipPitchedPtr { ptr pitch xsize ysize }
        hipUUID { bytes }
        hipMemcpy3DParms { srcArray srcPos srcPtr dstArray dstPos dstPtr extent kind }
        hipMemsetParams { dst elementSize height pitch value width }
        hipKernelNodeParams { blockDim extra func gridDim kernelParams sharedMemBytes }
    };
    for layout in sys::LAYOUTS.iter().filter(|layout| !UNWITNESSED.contains(&layout.whole.text)) {
        let name = layout.whole.text;
        let offsets = layout.fields.iter().map(|&(field, offset, _)| (field, offset)).collect();
        assert_eq!(Some(&(layout.whole.bytes, offsets)), expected.get(name), "{name}");
    }
}
