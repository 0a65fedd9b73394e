//! Textures and surfaces, for kernels that take a `cudaTextureObject_t` or a `cudaSurfaceObject_t`.
//!
//! An [`Array`] or a [`Linear`] holds the texels. A [`Texture`] reads them and a [`Surface`] also
//! writes them. Each is passed to a kernel by reference, which orders the launch and keeps the
//! texels alive, as it does for a buffer.
//!
//! ```
//! # use gpu_core::texture::{Array, ArrayShape, Sampling, Texture};
//! # use gpu_core::{GpuBackend, Result, Stream};
//! fn ramp<B: GpuBackend>(stream: &Stream<B>) -> Result<Texture<B>> {
//!     let array = Array::upload(stream, ArrayShape::Plane(2, 2), &[0.0f32, 1.0, 2.0, 3.0])?;
//!     array.texture(Sampling::new().linear_filter(true))
//! }
//! ```

mod array;
mod limits;
mod linear;
mod object;
mod store;
mod texel;

pub use array::Array;
pub use linear::Linear;
pub use object::{Surface, SurfaceArg, Texture, TextureArg};
pub use texel::Texel;

pub use crate::backend::{AddressMode, ArrayShape, Sampling};
