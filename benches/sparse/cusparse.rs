//! cuSPARSE's product, from the toolkit's library. The numbers are those of `cusparse.h`.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use anygpu::algo::Csr;
use anygpu::prelude::*;
use libloading::Library;

use crate::support::Result;

type Handle = *mut c_void;

const INDEX_32I: c_int = 2;
const BASE_ZERO: c_int = 0;
const NON_TRANSPOSE: c_int = 0;
const REAL_32F: c_int = 0;
const REAL_64F: c_int = 1;
const MAJOR_MINOR_PATCH: [c_int; 3] = [0, 1, 2];
/// `CUSPARSE_SPMV_CSR_ALG1`, and `CUSPARSE_SPMV_CSR_ALG2`, which promises the same bits on each run.
pub const ALGORITHMS: [c_int; 2] = [2, 3];

/// Calls a function of the library, whose parameters have the types of these arguments.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name)?($($argument),*) {
            0 => {}
            status => return Err(format!("{} failed with status {status}", $name).into()),
        }
    };
}

/// Its handles live until the process ends.
pub struct Cusparse {
    library: Library,
    handle: Handle,
}

/// One product, with its preprocessing done.
pub struct Product<'a, T> {
    cusparse: &'a Cusparse,
    matrix: Handle,
    x: Handle,
    y: Handle,
    factors: [T; 2],
    algorithm: c_int,
    scratch: Option<Buffer<u8, Cuda>>,
}

fn data_type<T>() -> c_int {
    if size_of::<T>() == size_of::<f32>() { REAL_32F } else { REAL_64F }
}

impl Cusparse {
    pub fn load(stream: &Stream<Cuda>) -> Result<Self> {
        // This also makes the device current.
        let raw: Handle = stream.external(&[], |raw| raw.as_raw())?;
        let mut handle = null_mut();
        // SAFETY: it is the toolkit's library, and the types are those of its header.
        unsafe {
            let library = Library::new("libcusparse.so.12")?;
            call!(library, "cusparseCreate", &mut handle => *mut Handle);
            call!(library, "cusparseSetStream", handle => Handle, raw => Handle);
            Ok(Self { library, handle })
        }
    }

    pub fn version(&self) -> Result<String> {
        let mut parts = [0; 3];
        for (property, part) in MAJOR_MINOR_PATCH.into_iter().zip(&mut parts) {
            // SAFETY: the types are those of the header.
            unsafe {
                call!(self.library, "cusparseGetProperty", property => c_int, part => *mut c_int)
            };
        }
        Ok(parts.map(|part| part.to_string()).join("."))
    }

    /// # Safety
    /// The arrays outlive the product's work, and only `stream`, which is the library's, uses them.
    pub unsafe fn prepare<T: Real>(
        &self,
        stream: &Stream<Cuda>,
        y: &Slice<T, Cuda>,
        matrix: &Csr<T, Cuda>,
        x: &Slice<T, Cuda>,
        algorithm: c_int,
    ) -> Result<Product<'_, T>> {
        let [rows, columns] = matrix.shape().map(|extent| extent as i64);
        let (mut handles, mut bytes) = ([null_mut(); 3], 0usize);
        // SAFETY: the types are those of the header, and the caller vouches for the arrays.
        unsafe {
            call!(self.library, "cusparseCreateCsr", &mut handles[0] => *mut Handle,
                rows => i64, columns => i64, matrix.values().len() as i64 => i64,
                matrix.offsets().device_ptr() => DevicePtr, matrix.columns().device_ptr() => DevicePtr,
                matrix.values().device_ptr() => DevicePtr,
                INDEX_32I => c_int, INDEX_32I => c_int, BASE_ZERO => c_int, data_type::<T>() => c_int);
            for (handle, vector) in handles[1..].iter_mut().zip([x, y]) {
                call!(self.library, "cusparseCreateDnVec", handle => *mut Handle,
                    vector.len() as i64 => i64, vector.device_ptr() => DevicePtr, data_type::<T>() => c_int);
            }
        }
        let ([matrix, x, y], factors) = (handles, [1.0, 0.0].map(T::from_f64));
        let mut product =
            Product { cusparse: self, matrix, x, y, factors, algorithm, scratch: None };
        product.step("cusparseSpMV_bufferSize", (&raw mut bytes).into())?;
        let scratch = product.scratch.insert(stream.zeros(bytes.max(1))?).device_ptr();
        product.step("cusparseSpMV_preprocess", scratch)?;
        Ok(product)
    }
}

impl<T> Product<'_, T> {
    pub fn queue(&self) -> Result {
        self.step("cusparseSpMV", self.scratch.as_ref().ok_or("it is not prepared")?.device_ptr())
    }

    /// The three steps differ only in their last argument.
    fn step(&self, name: &str, last: DevicePtr) -> Result {
        let (Cusparse { library, handle }, [alpha, beta]) = (self.cusparse, &self.factors);
        // SAFETY: the types are those of the header, and the caller of `prepare` vouched for the arrays.
        unsafe {
            call!(library, name, *handle => Handle, NON_TRANSPOSE => c_int, alpha => *const T,
                self.matrix => Handle, self.x => Handle, beta => *const T, self.y => Handle,
                data_type::<T>() => c_int, self.algorithm => c_int, last => DevicePtr);
        }
        Ok(())
    }
}
