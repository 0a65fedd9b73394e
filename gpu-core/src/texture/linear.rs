//! Texels in ordinary device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::store::{Aspect, Store};
use super::texel::format_of;
use super::{Sampling, Texel, Texture, limits};
use crate::backend::TextureSource;
use crate::error::Site;
use crate::order::Region;
use crate::{GpuBackend, Result, Slice, Stream, Tracked};

/// A buffer that textures can read. It dereferences to a [`Slice`], so copies and fills take it as
/// they take any buffer, and a kernel's pointer takes `&*linear` or `&mut *linear`.
///
/// It comes from the driver and not from the pool, so make it once and keep it.
pub struct Linear<T, B> {
    store: Store,
    types: PhantomData<(T, fn() -> B)>,
}

impl<T: Texel, B: GpuBackend> Linear<T, B> {
    /// Allocates `len` texels, all bits zero.
    ///
    /// # Errors
    /// `OutOfMemory`; `InvalidArgument` in a capture.
    #[track_caller]
    pub fn zeros(stream: &Stream<B>, len: usize) -> Result<Self> {
        let (site, stream) = (Site::caller("Linear::zeros"), stream.core());
        let store = Store::allocate(stream, site, format_of::<T>(), len, None)?;
        stream.zero(site, &store.region)?;
        Ok(Self { store, types: PhantomData })
    }

    /// Allocates a copy of `texels`. The call is finished with the slice when it returns.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    #[track_caller]
    pub fn upload(stream: &Stream<B>, texels: &[T]) -> Result<Self> {
        let (site, stream) = (Site::caller("Linear::upload"), stream.core());
        let store = Store::allocate(stream, site, format_of::<T>(), texels.len(), None)?;
        stream.write(site, &store.region, bytemuck::cast_slice(texels))?;
        Ok(Self { store, types: PhantomData })
    }

    /// A texture for `tex1Dfetch`, which gives zeros outside it. Only
    /// [`normalized_reads`](Sampling::normalized_reads()) has an effect on it.
    ///
    /// # Errors
    /// `InvalidArgument` for a length of 0 or past 2^27, a filter, or normalized coordinates.
    #[track_caller]
    pub fn texture(&self, sampling: Sampling) -> Result<Texture<B>> {
        let call = self.store.at(Site::caller("texture"));
        let Region { ptr: start, len, bytes: row_bytes, .. } = self.store.region;
        limits::check_fetched(len, sampling).map_err(|reason| call.invalid(reason))?;
        let source = TextureSource::Linear { start, len };
        let aspect = Aspect { source, extent: [len, 1, 1], row_bytes, sampling: Some(sampling) };
        self.store.object(call, aspect).map(Texture::new)
    }

    /// A texture for `tex2D`, of `height` rows of `width` that start `pitch` texels apart.
    ///
    /// # Errors
    /// `InvalidArgument` if the rows do not fit, are past a limit or are not a multiple of 32 bytes
    /// apart; otherwise as for [`Array::texture`](super::Array::texture).
    #[track_caller]
    pub fn pitched_texture(
        &self,
        (width, height): (usize, usize),
        pitch: usize,
        sampling: Sampling,
    ) -> Result<Texture<B>> {
        let call = self.store.at(Site::caller("pitched_texture"));
        let (Region { ptr: start, len, .. }, size) = (&self.store.region, [width, height]);
        let row_bytes = limits::row_bytes(size, pitch, *len, format_of::<T>())
            .map_err(|reason| call.invalid(reason))?;
        let source = TextureSource::Rows { start: *start, size, pitch: row_bytes };
        let extent = [width, height, 1];
        let aspect = Aspect { source, extent, row_bytes, sampling: Some(sampling) };
        self.store.object(call, aspect).map(Texture::new)
    }
}

impl<T, B> Deref for Linear<T, B> {
    type Target = Slice<T, B>;

    fn deref(&self) -> &Self::Target {
        Slice::from_region(&self.store.region)
    }
}

impl<T, B> DerefMut for Linear<T, B> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        Slice::from_region_mut(&mut self.store.region)
    }
}

impl<T, B> Tracked for Linear<T, B> {
    fn region(&self) -> &Region {
        &self.store.region
    }
}

impl<T, B> fmt::Debug for Linear<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
