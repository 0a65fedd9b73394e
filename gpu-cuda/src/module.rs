//! Loading a cubin, a fatbin or PTX.

use std::ffi::{c_char, c_uint, c_void};
use std::ptr;

use gpu_core::backend::{CompileOptions, ModuleHandle, Outcome, Status};
use gpu_core::compile::Format;
use gpu_vendor::device::{AlignedBinary, Vendor};
use gpu_vendor::table::text_of;

use crate::device::Nvidia;
use crate::sys::{self, DriverCalls};

const LOG_BYTES: usize = 16 << 10;

/// Loads an image into the current context.
///
/// # Safety
/// If the image is whole, it is what a CUDA compiler wrote.
pub unsafe fn load(
    calls: &DriverCalls,
    image: &AlignedBinary,
    options: &CompileOptions,
) -> Outcome<ModuleHandle> {
    Format::require(image.bytes(), &[Format::Elf, Format::Fatbin, Format::Ptx])?;
    let mut log: Vec<c_char> = vec![0; LOG_BYTES];
    // An option that is a number travels in the pointer itself.
    let number = ptr::without_provenance_mut::<c_void>;
    let mut names = vec![sys::CU_JIT_ERROR_LOG_BUFFER, sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = vec![log.as_mut_ptr().cast(), number(LOG_BYTES)];
    if let Some(registers) = options.max_registers {
        names.push(sys::CU_JIT_MAX_REGISTERS);
        values.push(number(registers as usize));
    }
    // SAFETY: the image is whole and ends in a NUL, and the two lists are equally long.
    let loaded = unsafe {
        Nvidia::output(|module| {
            let (count, names) = (names.len() as c_uint, names.as_mut_ptr());
            calls.cuModuleLoadDataEx(module, image.as_ptr(), count, names, values.as_mut_ptr())
        })
    };
    loaded.map_err(|status| with_log(status, text_of(&log).trim()))
}

fn with_log(status: Status, log: &str) -> Status {
    match status.vendor_code() {
        Some((name, code)) if !log.is_empty() && !status.is_fatal() => {
            let message = format!("{}:\n{log}", status.message());
            Status::new(status.kind(), message).with_vendor_code(name.to_owned(), code)
        }
        _ => status,
    }
}
