//! Tensors to and from PyTorch, CuPy, JAX, NumPy and others, by DLPack, with no copy.
//!
//! A tensor is a handle of the [`dlpark`] crate, whose `into_raw` and `from_raw` give and take the
//! pointer of the C interface. Each call names the stream on which the other library works, and
//! orders the memory on it. For a foreign stream, get that from [`Device::borrow_stream`].
//!
//! ```
//! use anygpu::{Grid, dlpack};
//!
//! let device = anygpu::open()?;
//! let stream = device.stream();
//! let grid = Grid::upload(stream, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
//! let address = grid.device_ptr();
//! let tensor = dlpack::export(stream, grid)?;
//!
//! // SAFETY: the tensor is sound, and nothing else uses its memory.
//! let back = unsafe { dlpack::import::<f32, 2, _>(stream, tensor)? };
//! assert_eq!((back.shape(), back.device_ptr()), ([2, 2], address));
//! assert_eq!(stream.download(&back)?, [1.0, 2.0, 3.0, 4.0]);
//! # Ok::<(), anygpu::Error>(())
//! ```
//!
//! [`Device::borrow_stream`]: crate::Device::borrow_stream

mod export;
mod import;

pub use dlpark;
use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType};
pub use export::{Export, export, export_legacy};
pub use import::{Imported, import};

pub use crate::element::Element;
use crate::element::{Kind, Number};
use crate::{DeviceInfo, MemoryType};

const CODES: [(Kind, DLDataTypeCode); 6] = [
    (Kind::Bool, DLDataTypeCode::BOOL),
    (Kind::Signed, DLDataTypeCode::INT),
    (Kind::Unsigned, DLDataTypeCode::UINT),
    (Kind::Float, DLDataTypeCode::FLOAT),
    (Kind::BrainFloat, DLDataTypeCode::BFLOAT),
    (Kind::Complex, DLDataTypeCode::COMPLEX),
];

fn data_type(number: Number) -> DLDataType {
    let (_, code) = CODES.into_iter().find(|(kind, _)| *kind == number.kind).expect("each has one");
    DLDataType { code, bits: 8 * number.bytes, lanes: 1 }
}

fn number_of(DLDataType { code, bits, lanes }: DLDataType) -> Option<Number> {
    let (kind, _) = CODES.into_iter().find(|(_, known)| *known == code)?;
    (lanes == 1 && bits % 8 == 0).then_some(Number { kind, bytes: bits / 8 })
}

/// What DLPack calls memory of this type on this device, if it knows the back end.
fn place(info: &DeviceInfo, memory: MemoryType) -> Option<DLDevice> {
    let ordinal = i32::try_from(info.ordinal).ok()?;
    let (device_type, device_id) = match (info.backend, memory) {
        _ if info.is_cpu => (DLDeviceType::CPU, 0),
        ("cuda", MemoryType::Host) => (DLDeviceType::CUDAHOST, 0),
        ("cuda", MemoryType::Managed) => (DLDeviceType::CUDAMANAGED, 0),
        ("cuda", _) => (DLDeviceType::CUDA, ordinal),
        ("hip", MemoryType::Host) => (DLDeviceType::ROCMHOST, 0),
        ("hip", _) => (DLDeviceType::ROCM, ordinal),
        _ => return None,
    };
    Some(DLDevice { device_type, device_id })
}
