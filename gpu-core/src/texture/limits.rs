//! What a texture may be. The limits are those of NVIDIA's GPUs on every device, so a texture that
//! works on one works on all. Pure functions.

use crate::backend::{AddressMode, ArrayShape, ChannelKind, Sampling, TexelFormat};

const MOST_FETCHED: usize = 1 << 27;
/// A pitch is a multiple of this.
const PITCH_UNIT: usize = 32;
const WIDEST_PITCH: usize = (1 << 21) - PITCH_UNIT;
/// The widest and the highest texture of rows in linear memory.
const MOST_IN_ROWS: [usize; 2] = [1 << 17, 65000];

fn largest(shape: ArrayShape) -> ArrayShape {
    const SIDE: usize = 1 << 15;
    const LAYERS: usize = 2048;
    match shape {
        ArrayShape::Line(..) => ArrayShape::Line(SIDE),
        ArrayShape::Plane(..) => ArrayShape::Plane(4 * SIDE, 2 * SIDE),
        ArrayShape::Volume(..) => ArrayShape::Volume(SIDE / 2, SIDE / 2, SIDE / 2),
        ArrayShape::Lines(..) => ArrayShape::Lines(SIDE, LAYERS),
        ArrayShape::Planes(..) => ArrayShape::Planes(SIDE, SIDE, LAYERS),
        ArrayShape::Cube(..) => ArrayShape::Cube(SIDE),
        ArrayShape::Cubes(..) => ArrayShape::Cubes(SIDE, LAYERS / 6),
    }
}

/// The number of texels in an array of this shape.
pub(super) fn array_len(shape: ArrayShape) -> Result<usize, String> {
    let (extent, largest) = (shape.extent(), largest(shape));
    if extent.contains(&0) {
        return Err(format!("an array of {shape:?} has no texels"));
    }
    if extent.iter().zip(largest.extent()).any(|(asked, most)| *asked > most) {
        return Err(format!(
            "the array is too large: asked for {shape:?}, and the limit is {largest:?}"
        ));
    }
    Ok(extent.iter().product())
}

pub(super) fn check_sampling(sampling: Sampling, format: TexelFormat) -> Result<(), String> {
    let is_float = format.kind == ChannelKind::Float;
    let repeats = |mode: &AddressMode| matches!(mode, AddressMode::Wrap | AddressMode::Mirror);
    let refusal = if sampling.normalized_reads && (is_float || format.channel_bytes > 2) {
        "only integers of 8 or 16 bits have normalized reads"
    } else if sampling.linear_filter && !is_float && !sampling.normalized_reads {
        "a linear filter needs texels that are floats, or normalized reads"
    } else if sampling.address.iter().any(repeats) && !sampling.normalized_coordinates {
        "the address modes `Wrap` and `Mirror` need normalized coordinates"
    } else {
        return Ok(());
    };
    Err(refusal.to_owned())
}

/// Checks a texture for `tex1Dfetch` of `len` texels.
pub(super) fn check_fetched(len: usize, sampling: Sampling) -> Result<(), String> {
    if !(1..=MOST_FETCHED).contains(&len) {
        return Err(format!(
            "a texture for `tex1Dfetch` has 1 to {MOST_FETCHED} texels, not {len}"
        ));
    }
    if sampling.linear_filter || sampling.normalized_coordinates {
        return Err(
            "`tex1Dfetch` has no filter and no normalized coordinates; use an `Array`".into()
        );
    }
    Ok(())
}

/// The bytes between rows that are `pitch` texels apart, in memory of `len` texels.
pub(super) fn row_bytes(
    [width, height]: [usize; 2],
    pitch: usize,
    len: usize,
    format: TexelFormat,
) -> Result<usize, String> {
    let ([widest, highest], bytes) = (MOST_IN_ROWS, pitch.saturating_mul(format.bytes()));
    if !(1..=widest).contains(&width) || !(1..=highest).contains(&height) {
        Err(format!("a texture has 1 to {highest} rows of 1 to {widest}, not {height} of {width}"))
    } else if !bytes.is_multiple_of(PITCH_UNIT) || bytes > WIDEST_PITCH {
        Err(format!(
            "rows are a multiple of {PITCH_UNIT} bytes apart, up to {WIDEST_PITCH}, not {bytes}"
        ))
    } else if width > pitch || pitch * height > len {
        Err(format!("{height} rows of {width}, {pitch} apart, do not fit a length of {len}"))
    } else {
        Ok(bytes)
    }
}
