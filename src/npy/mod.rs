//! NumPy's `.npy` files, to and from grids.
//!
//! ```
//! use anygpu::{Grid, npy};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = &folder.path().join("field.npy");
//! let device = anygpu::open()?;
//! let stream = device.stream();
//! let field = Grid::upload(stream, [2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! npy::save(stream, path, &field)?;
//!
//! let again = npy::load::<f64, 2, _>(stream, path)?;
//! assert_eq!((again.shape(), stream.download(&again)?[4]), ([2, 3], 5.0));
//! # anyhow::Ok(())
//! ```

mod header;
mod replace;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ::ndarray::{ArrayView, ShapeBuilder};
use gpu_core::OuterCall;

pub use crate::element::Element;
use crate::element::{Kind, array_shape, grid_shape};
use crate::ndarray::{reorder, zeros};
use crate::{Error, ErrorKind, GpuBackend, Grid, GridView, Pod, Result, Stream};
use header::Header;

const LOAD: &str = "npy::load";
const SAVE: &str = "npy::save";

/// Reads a file to a new grid of `T` with `N` axes.
///
/// The file may be in C or Fortran order, and in either order of bytes. Its numbers are never
/// converted to another type, but booleans load as `u8`. An array with no axes loads as one cell on
/// one axis.
///
/// # Errors
/// - `InvalidArgument` if the file has another type or rank, which names both, or in a capture.
/// - `Io` if it cannot be read or is malformed. One that holds less than its header claims is refused
///   before memory is allocated for it.
/// - `OutOfMemory`, on the device or the host.
#[track_caller]
pub fn load<T: Element, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    path: impl AsRef<Path>,
) -> Result<Grid<T, N, B>> {
    let (_outer, path) = (OuterCall::enter(LOAD), path.as_ref());
    let (mut file, header) = or_io_error(open(path), LOAD, path)?;
    let shape = match header.check_type(T::NUMBER).and_then(|()| grid_shape::<T, N>(&header.shape))
    {
        Ok(shape) => shape,
        Err(reason) => {
            let message = format!("{path:?} {reason}");
            return Err(Error::new(ErrorKind::InvalidArgument, LOAD, message));
        }
    };
    let count = or_io_error(header.checked_len(T::NUMBER), LOAD, path)?;
    if count == 0 {
        return Grid::zeros(stream, shape);
    }

    let mut cells = zeros::<T>(shape.iter().product())?;
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut cells);
    or_io_error(file.read_exact(bytes), LOAD, path)?;
    // The two parts of a complex number keep their places.
    let part = usize::from(T::NUMBER.bytes) / if T::NUMBER.kind == Kind::Complex { 2 } else { 1 };
    if header.is_swapped {
        bytes.chunks_exact_mut(part).for_each(<[u8]>::reverse);
    }
    if header.is_fortran {
        cells = match T::NUMBER.bytes {
            1 => from_fortran::<T, [u8; 1]>(&cells, &header.shape)?,
            2 => from_fortran::<T, [u8; 2]>(&cells, &header.shape)?,
            4 => from_fortran::<T, [u8; 4]>(&cells, &header.shape)?,
            8 => from_fortran::<T, [u8; 8]>(&cells, &header.shape)?,
            _ => from_fortran::<T, [u8; 16]>(&cells, &header.shape)?,
        };
    }
    Grid::upload(stream, shape, &cells)
}

/// Waits for the stream, and writes a grid, a view of one, or a buffer to a file.
///
/// The path is taken as it is, with no `.npy` added. An old file there is replaced only once the new
/// one is whole, so it outlives a save that fails.
///
/// # Errors
/// `Io` if the file cannot be written; `Unsupported` for `bf16`, which NumPy lacks; otherwise as
/// for [`Stream::download`].
#[track_caller]
pub fn save<'a, T: Element, const N: usize, B: GpuBackend>(
    stream: &Stream<B>,
    path: impl AsRef<Path>,
    cells: impl Into<GridView<'a, T, N, B>>,
) -> Result<()> {
    let (_outer, path, cells) = (OuterCall::enter(SAVE), path.as_ref(), cells.into());
    let Some(header) = header::to_bytes(T::NUMBER, array_shape::<T>(&cells.shape())) else {
        let message = format!("cannot write {path:?}: NumPy has no type for {}", T::NUMBER);
        return Err(Error::new(ErrorKind::Unsupported, SAVE, message));
    };
    let cells = cells.download(stream)?;
    // Items of no size cannot be cast.
    let data = bytemuck::try_cast_slice(&cells).unwrap_or_default();
    or_io_error(replace::write(path, &[&header, data]), SAVE, path)
}

/// The file, at the start of its data.
fn open(path: &Path) -> io::Result<(File, Header)> {
    // A pipe has no length to hold the header's claim against, and even opening one may block.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = File::open(path)?;
    let header = Header::read(&mut file)?;
    Ok((file, header))
}

/// Puts the numbers of a column-major array in row-major order. A `Word` is as large as one.
#[track_caller]
fn from_fortran<T: Pod, Word: Pod>(stored: &[T], shape: &[usize]) -> Result<Vec<T>> {
    let array = ArrayView::from_shape(shape.f(), bytemuck::cast_slice::<T, Word>(stored));
    let mut cells = zeros(stored.len())?;
    reorder(bytemuck::cast_slice_mut(&mut cells), array.expect("the shape gave the length"));
    Ok(cells)
}

#[track_caller]
fn or_io_error<T>(outcome: io::Result<T>, call: &'static str, path: &Path) -> Result<T> {
    let verb = if call == LOAD { "read" } else { "write" };
    match outcome {
        Ok(value) => Ok(value),
        Err(cause) => {
            Err(Error::new(ErrorKind::Io, call, format!("cannot {verb} {path:?}: {cause}")))
        }
    }
}
