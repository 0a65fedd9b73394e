//! CUB, from the library that nvcc makes of `peers/cub.cu`. The types here have twins there.

use std::ffi::{c_int, c_void};

use anygpu::DevicePtr;
use libloading::Library;

use crate::support::{self, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Work {
    Sum,
    ExclusiveSum,
    SelectIf,
    SelectFlagged,
    Sort,
    SortByKey,
}

impl Work {
    pub const ALL: [Self; 6] = [
        Self::Sum,
        Self::ExclusiveSum,
        Self::SelectIf,
        Self::SelectFlagged,
        Self::Sort,
        Self::SortByKey,
    ];

    pub fn name(self) -> &'static str {
        ["sum", "exclusive_sum", "select_if", "select", "sort", "sort_by_key"][self as usize]
    }
}

#[repr(i32)]
pub enum Type {
    U32,
    U64,
    F64,
}

#[repr(C)]
pub struct Job {
    pub work: Work,
    pub item: Type,
    pub count: c_int,
    pub items: DevicePtr,
    pub output: DevicePtr,
    pub values: DevicePtr,
    pub spare_values: DevicePtr,
    pub flags: DevicePtr,
    pub limit: *const c_void,
    pub answer: DevicePtr,
    pub host_answer: DevicePtr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum KeyedWork {
    HistogramU8,
    HistogramU32,
    HistogramF32,
    SumByKey32,
    SumByKey64,
    RunLengths,
    Unique,
}

impl KeyedWork {
    pub fn name(self) -> &'static str {
        match self {
            Self::HistogramU8 => "`histogram`, u8",
            Self::HistogramU32 => "`histogram`, u32",
            Self::HistogramF32 => "`histogram_even`, f32",
            Self::SumByKey32 => "`sum_by_key`, u32 and f32",
            Self::SumByKey64 => "`sum_by_key`, u64 and f64",
            Self::RunLengths => "`run_lengths`, u32",
            Self::Unique => "`unique`, u32",
        }
    }
}

#[repr(C)]
pub struct KeyedJob {
    pub work: KeyedWork,
    pub count: c_int,
    pub bins: c_int,
    pub keys: DevicePtr,
    pub values: DevicePtr,
    pub out_keys: DevicePtr,
    pub totals: DevicePtr,
    pub runs: DevicePtr,
}

pub struct Cub {
    version: extern "C" fn() -> c_int,
    run: unsafe extern "C" fn(&Job, DevicePtr, &mut usize) -> c_int,
    run_keyed: unsafe extern "C" fn(&KeyedJob, DevicePtr, &mut usize) -> c_int,
    _library: Library,
}

impl Cub {
    /// Loads the library that `CUB_PEER` names, or else builds one with the `nvcc` on the path.
    pub fn load() -> Result<Self> {
        let library = support::cuda_library("CUB_PEER", "cub.cu", include_str!("../peers/cub.cu"))?;
        // SAFETY: it is a build of `cub.cu`, whose functions have these types.
        unsafe {
            Ok(Self {
                version: *library.get("cub_version")?,
                run: *library.get("cub_run")?,
                run_keyed: *library.get("cub_run_keyed")?,
                _library: library,
            })
        }
    }

    pub fn version(&self) -> String {
        let number = (self.version)();
        format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100)
    }

    /// With null `scratch`, returns the bytes that `job` needs. Otherwise runs it and waits.
    ///
    /// # Safety
    /// The job's arrays have `count` items, `scratch` has `bytes`, and nothing else is using them.
    pub unsafe fn run(&self, job: &Job, scratch: DevicePtr, mut bytes: usize) -> Result<usize> {
        // SAFETY: passed on to the caller.
        let code = unsafe { (self.run)(job, scratch, &mut bytes) };
        outcome(job.work, code, bytes)
    }

    /// As [`run`](Self::run), for a job with keys.
    ///
    /// # Safety
    /// The same, and a histogram has a count for each bin.
    pub unsafe fn run_keyed(
        &self,
        job: &KeyedJob,
        scratch: DevicePtr,
        mut bytes: usize,
    ) -> Result<usize> {
        // SAFETY: passed on to the caller.
        let code = unsafe { (self.run_keyed)(job, scratch, &mut bytes) };
        outcome(job.work, code, bytes)
    }
}

fn outcome(work: impl std::fmt::Debug, code: c_int, bytes: usize) -> Result<usize> {
    match code {
        0 => Ok(bytes),
        _ => Err(format!("CUB failed on {work:?} with CUDA error {code}").into()),
    }
}
