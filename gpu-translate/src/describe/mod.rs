//! What rustc tells the translator: the traits that device types implement, the probes that the
//! macros plant, and the definitions that result.

#[cfg(any(feature = "complex", feature = "glam"))]
mod algebra;
mod definition;
mod device_type;
mod number;
mod operator;
mod plain_struct;
pub mod probe;
mod value;

pub use definition::{Body, Callee, Definition, Describe, Fact, Foreign, Header};
pub use device_type::{DeviceType, Scalar};
pub use number::{AtomicNumber, Integer, Number, RealOnDevice, Summable};
pub use operator::{Implementation, Operand, Operator, Structural, op};
pub use value::{Extent, Fields, Value};
