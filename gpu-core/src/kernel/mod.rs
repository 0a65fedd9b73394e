//! Modules, kernels and launches.

mod argument;
mod axes;
mod binaries;
mod cooperative;
mod function;
mod grid;
mod handle;
mod launch;
mod log;
mod module;
mod run;
mod shape;
mod symbol;

pub use argument::{Arg, ConstPointer, ConstSpan, KernelArg, KernelArgs, MutPointer, MutSpan};
pub(crate) use function::Function;
pub use function::Kernel;
pub use grid::{ConstGrid, GridFrame, MutGrid};
pub use launch::{Dimensions, Items, Launch};
pub use module::Module;
pub use shape::LaunchShape;
pub use symbol::{Symbol, SymbolValue};
