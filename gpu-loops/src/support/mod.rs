//! What the expansions of the macros name. None of it is public API.
#![allow(missing_docs, missing_debug_implementations, clippy::missing_safety_doc)]

#[cfg(feature = "complex")]
mod complex;
mod data;
pub mod editor;
mod integers;
mod iterators;
#[cfg(feature = "glam")]
mod matrices;
pub mod not_device;
mod refusals;
mod sorting;
#[cfg(feature = "glam")]
mod vectors;

pub use crate::floats::Float;
pub use data::{FromTwin, IntoTwin, Standard};
pub use gpu_macros::expand_kernel;
pub use gpu_translate::describe::*;
pub use gpu_translate::types::*;
pub use iterators::{DeviceIntoIterator, DeviceIterator, iterable};

pub use crate::closure::{KernelBody, capture, closure, unfinished};
pub use crate::launch::{Recorded, Tuning, compile_options, tune};

/// The twins of the standard library's methods, which device code has in scope.
pub mod twins {
    #[cfg(feature = "complex")]
    pub use super::complex::ComplexTwins as _;
    pub use super::data::{
        ArrayTwins as _, BoolTwins as _, CloneTwin as _, DefaultTwin as _, FromTwin as _,
        FunctionTwins as _, IntoTwin as _, OptionOfReferenceTwins as _, OptionTwins as _,
        OrdTwins as _, PointerTwins as _, RangeTwins as _, ResultTwins as _, SliceTwins as _,
    };
    pub use super::integers::{IntegerTwins as _, NumberTwins as _};
    pub use super::iterators::{DeviceIntoIterator as _, DeviceIterator as _, SliceIterators as _};
    #[cfg(feature = "glam")]
    pub use super::matrices::{Matrix2Twins as _, Matrix3Twins as _, MatrixTwins as _};
    pub use super::probe::Returned as _;
    pub use super::refusals::CheckTwins as _;
    pub use super::sorting::SortTwins as _;
    #[cfg(feature = "glam")]
    pub use super::vectors::{Vector2Twins as _, Vector3Twins as _, VectorTwins as _};
    pub use crate::floats::{BitTwins as _, Float as _, FloatTwins as _};
    pub use crate::pointer::PtrTwins as _;
}

/// The describer of a function that did not compile.
pub fn missing() -> Definition {
    probe::never()
}
