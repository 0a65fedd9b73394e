//! A device's properties.

use std::ffi::{c_int, c_uint};

use gpu_core::backend::{DeviceAttribute, DeviceInfo};
use gpu_vendor::table::text_of;

use crate::runtime::Runtime;
use crate::sys::{self, hipDeviceProp_tR0600};

const MAX_ARGUMENT_BYTES: usize = 4096;

/// The attributes that a `DeviceInfo` lacks.
pub const ATTRIBUTES: &[(DeviceAttribute, c_uint)] = &[
    (
        DeviceAttribute::MaxSharedMemoryPerMultiprocessor,
        sys::hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
    ),
    (DeviceAttribute::MaxRegistersPerBlock, sys::hipDeviceAttributeMaxRegistersPerBlock),
    (
        DeviceAttribute::MaxRegistersPerMultiprocessor,
        sys::hipDeviceAttributeMaxRegistersPerMultiprocessor,
    ),
    (DeviceAttribute::MemoryClockRate, sys::hipDeviceAttributeMemoryClockRate),
    (DeviceAttribute::GlobalMemoryBusWidth, sys::hipDeviceAttributeMemoryBusWidth),
    (DeviceAttribute::L2CacheSize, sys::hipDeviceAttributeL2CacheSize),
    (DeviceAttribute::Integrated, sys::hipDeviceAttributeIntegrated),
    (DeviceAttribute::CanMapHostMemory, sys::hipDeviceAttributeCanMapHostMemory),
    (DeviceAttribute::ConcurrentKernels, sys::hipDeviceAttributeConcurrentKernels),
    (DeviceAttribute::CooperativeLaunch, sys::hipDeviceAttributeCooperativeLaunch),
];

pub fn describe(
    properties: &hipDeviceProp_tR0600,
    ordinal: usize,
    runtime: &Runtime,
) -> DeviceInfo {
    let mut info = DeviceInfo::default();
    info.name = text_of(&properties.name);
    info.backend = "hip";
    info.ordinal = ordinal;
    info.architecture = text_of(&properties.gcnArchName);
    info.capability = (properties.major.cast_unsigned(), properties.minor.cast_unsigned());
    info.driver_version = runtime.version.clone();
    info.warp_size = properties.warpSize.cast_unsigned();
    info.multiprocessors = properties.multiProcessorCount.cast_unsigned();
    // A compute unit has 64 lanes. RDNA, whose warps are narrow, reports them in pairs.
    info.cores = info.multiprocessors * if info.warp_size == 32 { 128 } else { 64 };
    info.clock_khz = properties.clockRate.cast_unsigned();
    info.max_threads_per_block = properties.maxThreadsPerBlock.cast_unsigned();
    info.max_threads_per_multiprocessor = properties.maxThreadsPerMultiProcessor.cast_unsigned();
    info.max_block = properties.maxThreadsDim.map(c_int::cast_unsigned);
    info.max_grid = properties.maxGridSize.map(c_int::cast_unsigned);
    // The hardware takes a grid in threads, as 32 bits on each axis.
    info.max_threads_per_axis = Some(u32::MAX.into());
    // There is no opt-in: a block may have all there is.
    info.default_shared_memory = properties.sharedMemPerBlock;
    info.max_shared_memory = properties.sharedMemPerBlock;
    info.max_argument_bytes = MAX_ARGUMENT_BYTES;
    info.constant_memory = properties.totalConstMem;
    info.total_memory = properties.totalGlobalMem;
    info.supports_pools = properties.memoryPoolsSupported != 0;
    info.supports_managed =
        properties.managedMemory != 0 && properties.concurrentManagedAccess != 0;
    info.pci_id = Some(format!(
        "{:04x}:{:02x}:{:02x}.0",
        properties.pciDomainID, properties.pciBusID, properties.pciDeviceID,
    ));
    info.uuid = Some(properties.uuid.bytes.map(|byte| byte.to_ne_bytes()[0]));
    // ROCm 7 still aborts where core dumps are on.
    info.aborts_on_fault = true;
    info.faults_are_global = runtime.faults_are_global();
    info
}
