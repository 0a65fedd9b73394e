//! A device's properties, none of which needs a context.

use std::ffi::{c_int, c_uint};

use gpu_core::backend::{DeviceAttribute, DeviceInfo, Outcome};
use gpu_vendor::device::Vendor;
use gpu_vendor::table::text_of;

use crate::device::Nvidia;
use crate::driver::Driver;
use crate::sys::*;

/// What every driver and device takes. Some take more, but a kernel that needs it is not portable.
pub const MAX_ARGUMENT_BYTES: usize = 4096;

/// The attributes that a `DeviceInfo` lacks.
pub const ATTRIBUTES: &[(DeviceAttribute, c_uint)] = &[
    (
        DeviceAttribute::MaxSharedMemoryPerMultiprocessor,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
    ),
    (DeviceAttribute::MaxRegistersPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
    (
        DeviceAttribute::MaxRegistersPerMultiprocessor,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
    ),
    (DeviceAttribute::MemoryClockRate, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
    (DeviceAttribute::GlobalMemoryBusWidth, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
    (DeviceAttribute::L2CacheSize, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
    (DeviceAttribute::Integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED),
    (DeviceAttribute::CanMapHostMemory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY),
    (DeviceAttribute::ConcurrentKernels, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS),
    (DeviceAttribute::CooperativeLaunch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
];

pub fn describe(driver: &Driver, device: CUdevice, ordinal: usize) -> Outcome<DeviceInfo> {
    let calls = &driver.own;
    let get = |attribute| {
        // SAFETY: the call writes one number.
        unsafe { Nvidia::output(|value| calls.cuDeviceGetAttribute(value, attribute, device)) }
            .map(c_int::cast_unsigned)
    };
    let mut name = [0; 256];
    // SAFETY: each call writes one value, and the name no more than it is told.
    let (uuid, total_memory) = unsafe {
        Nvidia::check(calls.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device))?;
        (
            Nvidia::output(|uuid| calls.cuDeviceGetUuid_v2(uuid, device)),
            Nvidia::output(|bytes| calls.cuDeviceTotalMem_v2(bytes, device))?,
        )
    };
    let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;

    let mut info = DeviceInfo::default();
    info.name = text_of(&name);
    info.backend = "cuda";
    info.ordinal = ordinal;
    info.architecture = format!("sm_{major}{minor}");
    info.capability = (major, minor);
    info.driver_version = driver.version();
    info.multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    info.cores = info.multiprocessors * cores_per_multiprocessor(info.capability);
    info.clock_khz = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0);
    info.warp_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
    info.max_threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
    info.max_threads_per_multiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
    info.max_block = [
        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
    ];
    info.max_grid = [
        get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
        get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
    ];
    info.default_shared_memory = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)? as usize;
    let opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize;
    info.max_shared_memory = opt_in.max(info.default_shared_memory);
    info.max_argument_bytes = MAX_ARGUMENT_BYTES;
    info.constant_memory = get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)? as usize;
    info.total_memory = total_memory;
    info.supports_pools = get(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
    info.supports_managed = get(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)? != 0
        && get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
    info.has_texture_units = true;
    info.pci_id = Some(format!(
        "{:04x}:{:02x}:{:02x}.0",
        get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?,
        get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
        get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?,
    ));
    info.uuid = uuid.ok().map(|uuid| uuid.bytes.map(|byte| byte.to_ne_bytes()[0]));
    Ok(info)
}

/// Single-precision lanes in one multiprocessor, which the driver does not tell.
fn cores_per_multiprocessor(capability: (u32, u32)) -> u32 {
    match capability {
        (6 | 8, 0) | (7, _) => 64,
        _ => 128,
    }
}
