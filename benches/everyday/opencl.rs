//! The few calls of OpenCL that run `kernels.cl` on the first device of the first platform.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{from_ref, null, null_mut};

use libloading::Library;

use crate::support::Result;

type Handle = *mut c_void;

const DEVICE_TYPE_CPU: u64 = 1 << 1;
const MEM_COPY_HOST_PTR: u64 = 1 << 5;
const NONE: *const c_void = null();

/// Calls a function of the library, whose parameters have the types of the arguments.
macro_rules! call {
    ($library:expr, $output:ty, $name:ident($($argument:expr),* $(,)?)) => {{
        let name = stringify!($name).as_bytes();
        let function =
            $library.get::<unsafe extern "C" fn($(call!(@type $argument)),*) -> $output>(name)?;
        function($($argument),*)
    }};
    (@type $argument:expr) => { _ };
}

fn succeeded(status: i32) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("OpenCL gave the error {status}").into()) }
}

pub struct OpenCl {
    library: &'static Library,
    context: Handle,
    queue: Handle,
    program: Handle,
}

/// A kernel with its arguments set.
pub struct Prepared {
    kernel: Handle,
    output: Handle,
}

impl OpenCl {
    /// Opens the library that `OPENCL_LIBRARY` names, if it is set.
    pub fn open() -> Result<Option<Self>> {
        let Some(path) = std::env::var_os("OPENCL_LIBRARY") else { return Ok(None) };
        let source = CString::new(include_str!("kernels.cl"))?;
        let sources: *const *const c_char = &source.as_ptr();
        let (mut platform, mut device): (Handle, Handle) = (null_mut(), null_mut());
        // SAFETY: the user named an OpenCL library, and each call follows its specification.
        unsafe {
            let library = &*Box::leak(Box::new(Library::new(&path)?));
            succeeded(call!(library, i32, clGetPlatformIDs(1u32, &raw mut platform, NONE)))?;
            succeeded(call!(
                library,
                i32,
                clGetDeviceIDs(platform, DEVICE_TYPE_CPU, 1u32, &raw mut device, NONE)
            ))?;
            let context = call!(
                library,
                Handle,
                clCreateContext(NONE, 1u32, &raw const device, NONE, NONE, NONE)
            );
            let queue = call!(library, Handle, clCreateCommandQueue(context, device, 0u64, NONE));
            let program = call!(
                library,
                Handle,
                clCreateProgramWithSource(context, 1u32, sources, NONE, NONE)
            );
            succeeded(call!(library, i32, clBuildProgram(program, 0u32, NONE, NONE, NONE, NONE)))?;
            Ok(Some(Self { library, context, queue, program }))
        }
    }

    /// Copies the four `arrays`, of which the first is the output, and gives them to a kernel.
    pub fn prepare(&self, name: &str, arrays: [&[u8]; 4], n: i32) -> Result<Prepared> {
        let name = CString::new(name)?;
        // SAFETY: each call follows the specification, and the arrays are only read.
        unsafe {
            let kernel =
                call!(self.library, Handle, clCreateKernel(self.program, name.as_ptr(), NONE));
            let mut buffers = Vec::new();
            for (number, array) in (0u32..).zip(arrays) {
                let (bytes, start) = (array.len(), array.as_ptr());
                let buffer = call!(
                    self.library,
                    Handle,
                    clCreateBuffer(self.context, MEM_COPY_HOST_PTR, bytes, start, NONE)
                );
                succeeded(call!(
                    self.library,
                    i32,
                    clSetKernelArg(kernel, number, size_of::<Handle>(), &raw const buffer)
                ))?;
                buffers.push(buffer);
            }
            succeeded(call!(
                self.library,
                i32,
                clSetKernelArg(kernel, 4u32, size_of::<i32>(), from_ref(&n))
            ))?;
            Ok(Prepared { kernel, output: buffers[0] })
        }
    }

    /// # Safety
    /// With this shape, the kernel stays within its arrays.
    pub unsafe fn launch(&self, prepared: &Prepared, grid: [u32; 3], block: [u32; 3]) -> Result {
        let all = [0, 1, 2].map(|axis| (grid[axis] * block[axis]) as usize);
        let block = block.map(|extent| extent as usize);
        let (queue, kernel) = (self.queue, prepared.kernel);
        // SAFETY: passed on to the caller.
        succeeded(unsafe {
            call!(
                self.library,
                i32,
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    3u32,
                    NONE,
                    all.as_ptr(),
                    block.as_ptr(),
                    0u32,
                    NONE,
                    NONE
                )
            )
        })
    }

    pub fn finish(&self) -> Result {
        // SAFETY: the queue is live.
        succeeded(unsafe { call!(self.library, i32, clFinish(self.queue)) })
    }

    pub fn read(&self, prepared: &Prepared, len: usize) -> Result<Vec<f32>> {
        let mut items = vec![0f32; len];
        let (bytes, start) = (size_of_val(&*items), items.as_mut_ptr());
        // SAFETY: the call blocks, and writes only `items`.
        succeeded(unsafe {
            call!(
                self.library,
                i32,
                clEnqueueReadBuffer(
                    self.queue,
                    prepared.output,
                    1u32,
                    0usize,
                    bytes,
                    start,
                    0u32,
                    NONE,
                    NONE
                )
            )
        })?;
        Ok(items)
    }
}
