//! What every public function does first, and who does its work.

use gpu_core::backend::Outcome;
use gpu_core::{Access, Error, ErrorKind, GpuBackend, OuterCall, Result, Stream};

use crate::vendor::Vendor;

/// One call of a public function. While it lives, every error has that function's name and line.
pub struct Call<'a, B> {
    pub stream: &'a Stream<B>,
    pub processor: Processor,
    _outer: OuterCall,
}

#[derive(Clone, Copy)]
pub enum Processor {
    Gpu(Vendor),
    Cpu { threads: usize },
}

/// The name that an error would have outside a [`Call`].
const CRATE: &str = "math";

#[cold]
#[track_caller]
pub fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, CRATE, message)
}

#[track_caller]
pub fn checked<T>(outcome: Outcome<T>) -> Result<T> {
    match outcome {
        Ok(value) => Ok(value),
        Err(status) => Err(Error::from_status(status, CRATE)),
    }
}

impl<'a, B: GpuBackend> Call<'a, B> {
    #[track_caller]
    pub fn begin(name: &'static str, stream: &'a Stream<B>) -> Result<Self> {
        let _outer = OuterCall::enter(name);
        if stream.is_capturing() {
            let reason = "a library's product or transform cannot be captured in a graph or be in a \
                          loop that the device runs; it can be in a batch";
            return Err(invalid(reason.to_owned()));
        }
        let device = stream.device();
        let info = device.info();
        let processor = match Vendor::of(info.backend) {
            Some(vendor) => Processor::Gpu(vendor),
            None if info.is_cpu => Processor::Cpu { threads: info.multiprocessors as usize },
            None => {
                let message = format!("the back end `{}` has no math libraries", info.backend);
                return Err(Error::new(ErrorKind::Unsupported, name, message));
            }
        };
        Ok(Self { stream, processor, _outer })
    }

    /// Waits until this thread may use the memory of `accesses`, on the CPU.
    #[track_caller]
    pub fn wait_for(&self, accesses: &[Access<'_>]) -> Result<()> {
        self.stream.order_accesses(accesses)?;
        self.stream.synchronize()
    }
}
