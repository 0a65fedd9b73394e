//! The texture hardware of a device, and the plain data that describes textures.

use super::{ArrayHandle, DevicePtr, Outcome, PitchedCopy, StreamHandle};

/// What a texture gives for a coordinate outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum AddressMode {
    /// The texture repeats. It needs normalized coordinates.
    Wrap,
    /// The nearest texel of the edge.
    #[default]
    Clamp,
    /// The texture repeats, and every other copy is mirrored. It needs normalized coordinates.
    Mirror,
    /// Zeros.
    Border,
}

/// How a texture turns coordinates into values. The default takes the nearest texel as it is,
/// counts coordinates in texels, and clamps them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[must_use]
pub struct Sampling {
    /// The mode of each axis, from x on.
    pub address: [AddressMode; 3],
    /// Whether the texels around a coordinate are blended.
    pub linear_filter: bool,
    /// Whether coordinates run from 0 to 1.
    pub normalized_coordinates: bool,
    /// Whether integers are read as floats from 0 to 1, or from -1 to 1 if they are signed.
    pub normalized_reads: bool,
}

impl Sampling {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives every axis this mode.
    pub fn address(self, mode: AddressMode) -> Self {
        Self { address: [mode; 3], ..self }
    }

    /// Blends the texels around each coordinate, which have to be read as floats.
    pub fn linear_filter(self, on: bool) -> Self {
        Self { linear_filter: on, ..self }
    }

    /// Has coordinates run from 0 to 1.
    pub fn normalized_coordinates(self, on: bool) -> Self {
        Self { normalized_coordinates: on, ..self }
    }

    /// Reads integers of 8 or 16 bits as floats.
    pub fn normalized_reads(self, on: bool) -> Self {
        Self { normalized_reads: on, ..self }
    }
}

/// The size of an array in texels, from x on, and the functions that read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArrayShape {
    /// A width, for `tex1D`.
    Line(usize),
    /// A width and a height, for `tex2D`.
    Plane(usize, usize),
    /// A width, a height and a depth, for `tex3D`.
    Volume(usize, usize, usize),
    /// A width and a number of layers, for `tex1DLayered`.
    Lines(usize, usize),
    /// A width, a height and a number of layers, for `tex2DLayered`.
    Planes(usize, usize, usize),
    /// The width of six square faces, for `texCubemap`.
    Cube(usize),
    /// That width and a number of layers, for `texCubemapLayered`.
    Cubes(usize, usize),
}

impl ArrayShape {
    /// Texels in a row, rows in a plane, and planes. Each layer or face is a plane.
    pub fn extent(self) -> [usize; 3] {
        const FACES: usize = 6;
        match self {
            Self::Line(width) => [width, 1, 1],
            Self::Plane(width, height) => [width, height, 1],
            Self::Lines(width, layers) => [width, 1, layers],
            Self::Volume(width, height, planes) | Self::Planes(width, height, planes) => {
                [width, height, planes]
            }
            Self::Cube(width) => [width, width, FACES],
            Self::Cubes(width, layers) => [width, width, layers.saturating_mul(FACES)],
        }
    }
}

/// The kind of number in each channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum ChannelKind {
    /// An unsigned integer of 1, 2 or 4 bytes.
    Unsigned,
    /// A signed integer of those sizes.
    Signed,
    /// An IEEE float of 2 or 4 bytes.
    Float,
}

/// What one texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TexelFormat {
    /// The kind of each channel.
    pub kind: ChannelKind,
    /// The size of each channel.
    pub channel_bytes: u8,
    /// 1, 2 or 4.
    pub channels: u8,
}

impl TexelFormat {
    /// The size of a texel.
    pub fn bytes(self) -> usize {
        usize::from(self.channel_bytes) * usize::from(self.channels)
    }
}

/// Where a texture's texels are. Device memory is the start of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureSource {
    /// In an array.
    Array(ArrayHandle),
    /// One after another, for `tex1Dfetch`.
    Linear {
        /// The first texel.
        start: DevicePtr,
        /// The number of texels.
        len: usize,
    },
    /// In rows, for `tex2D`.
    Rows {
        /// The first texel.
        start: DevicePtr,
        /// The texels of a row, and the rows.
        size: [usize; 2],
        /// Bytes from one row to the next: a multiple of 32.
        pitch: usize,
    },
}

/// Something that [`TextureUnits`] made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureResource {
    /// An array.
    Array(ArrayHandle),
    /// A texture, as a kernel takes it.
    Texture(u64),
    /// A surface, as a kernel takes it.
    Surface(u64),
}

/// The calls of a device that [has texture units](super::DeviceInfo::has_texture_units). On any
/// other, the core keeps textures in plain memory and kernels sample them in software.
///
/// The core has checked each size against the limits of every NVIDIA GPU, and each [`Sampling`]
/// against its format.
///
/// # Errors
/// As for [`GpuBackend`](super::GpuBackend).
///
/// # Safety
/// The safe layer is sound only if an implementation does what each method says, and:
/// - each call reaches its own device from any thread, whatever the thread had bound;
/// - a copy runs in order with the other work of its stream;
/// - an array, a texture or a surface stays valid until it is destroyed.
///
/// The caller of an `unsafe` method promises that each handle is a live one of this device.
pub unsafe trait TextureUnits: Send + Sync {
    /// Allocates an array that textures and surfaces can use, and leaves it uninitialised.
    fn create_array(&self, shape: ArrayShape, format: TexelFormat) -> Outcome<ArrayHandle>;

    /// Queues a copy of a whole array. It stands in for the side of `copy` whose address is null.
    ///
    /// # Safety
    /// - `array` and `stream` came from this device, and have not been destroyed.
    /// - `copy` has the array's extent, and every row of its other side is live memory.
    /// - Until the copy is done both sides stay valid, and nothing else writes either or reads the
    ///   destination.
    unsafe fn copy_array(
        &self,
        array: ArrayHandle,
        copy: &PitchedCopy,
        stream: StreamHandle,
    ) -> Outcome<()>;

    /// Creates a texture.
    ///
    /// # Safety
    /// `source` holds texels of this format, and outlives the texture.
    unsafe fn create_texture(
        &self,
        source: TextureSource,
        format: TexelFormat,
        sampling: Sampling,
    ) -> Outcome<u64>;

    /// Creates a surface.
    ///
    /// # Safety
    /// `array` outlives the surface.
    unsafe fn create_surface(&self, array: ArrayHandle) -> Outcome<u64>;

    /// Destroys what one of the other methods made.
    ///
    /// # Safety
    /// No queued work uses it.
    unsafe fn destroy(&self, resource: TextureResource) -> Outcome<()>;
}
