//! cuRAND's host interface, with a Philox generator.

use std::ffi::{c_int, c_void};

use anygpu::{DevicePtr, Real};
use libloading::Library;

use crate::support::Result;

const CURAND_RNG_PSEUDO_PHILOX4_32_10: c_int = 161;
/// The order whose numbers are the same on every GPU.
pub const CURAND_ORDERING_PSEUDO_DEFAULT: c_int = 101;
/// The order that suits this GPU best.
pub const CURAND_ORDERING_PSEUDO_DYNAMIC: c_int = 104;

type Generator = *mut c_void;

pub struct Curand {
    library: Library,
    generator: Generator,
}

/// Calls the library's function of this name, whose parameters have the arguments' types.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),*) => {
        match $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name)?($($argument),*) {
            0 => Result::<()>::Ok(()),
            status => Err(format!("{} failed with status {status}", $name).into()),
        }
    };
}

impl Curand {
    pub fn open(seed: u64, ordering: c_int) -> Result<Self> {
        let path = std::env::var_os("CURAND").unwrap_or("libcurand.so.10".into());
        let mut generator = std::ptr::null_mut();
        // SAFETY: it is cuRAND, whose functions have these types.
        unsafe {
            let (library, kind) = (Library::new(&path)?, CURAND_RNG_PSEUDO_PHILOX4_32_10);
            call!(library, "curandCreateGenerator", &raw mut generator => *mut Generator, kind => c_int)?;
            call!(library, "curandSetPseudoRandomGeneratorSeed", generator => Generator, seed => u64)?;
            call!(library, "curandSetGeneratorOrdering", generator => Generator, ordering => c_int)?;
            Ok(Self { library, generator })
        }
    }

    /// Queues a fill of normal numbers with this mean and deviation, or else of uniform ones.
    ///
    /// # Safety
    /// `items` holds `len` of `T`, and nothing else is using them.
    pub unsafe fn fill<T: Real>(
        &self,
        items: DevicePtr,
        len: usize,
        normal: Option<(T, T)>,
    ) -> Result {
        let [uniform_name, normal_name] = match size_of::<T>() {
            4 => ["curandGenerateUniform", "curandGenerateNormal"],
            _ => ["curandGenerateUniformDouble", "curandGenerateNormalDouble"],
        };
        let Self { library, generator } = self;
        // SAFETY: the functions have these types, and the caller vouches for the items.
        unsafe {
            match normal {
                None => call!(library, uniform_name,
                    *generator => Generator, items => DevicePtr, len => usize),
                Some((mean, deviation)) => call!(library, normal_name,
                    *generator => Generator, items => DevicePtr, len => usize, mean => T, deviation => T),
            }
        }
    }
}
