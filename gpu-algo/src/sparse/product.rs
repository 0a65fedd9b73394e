//! The product of a sparse matrix and a vector, and the tiles that share its work evenly.

use gpu_core::vector::{Uint2, Uint3};
use gpu_core::{Buffer, DevicePtr, GpuBackend, Launch, Real, Result, Slice, Stream};

use super::Csr;
use crate::Number;
use crate::call::Call;
use crate::source::{File, Recipe, UserText, Value, kernel_file};
use crate::tuning::Tile;

const TILES: File = kernel_file!("sparse_tiles.cu");
const SPMV: File = kernel_file!("spmv.cu");
const CARRIES: File = kernel_file!("spmv_carries.cu");

/// One part in this many of a tile is kept free, so that rows up to that length are never cut. A
/// matrix that has no others needs no second launch.
const SLACK_DIVISOR: usize = 16;

/// As `sparse_tiles.cu` writes them.
pub(super) struct Tiles<B> {
    shape: Tile,
    corners: Buffer<Uint2, B>,
    cuts: Buffer<Uint3, B>,
}

impl<B: GpuBackend> Call<'_, B> {
    /// # Safety
    /// The offsets rise from 0 to `entries`, and are at most 2^32 in number.
    #[track_caller]
    pub(super) unsafe fn tiles_of(
        &self,
        offsets: &Slice<u32, B>,
        entries: usize,
    ) -> Result<Tiles<B>> {
        let (stream, shape, rows) = (self.stream, self.tuning.sparse, offsets.len() - 1);
        let capacity = shape.threads * shape.per_thread;
        let slack = capacity / SLACK_DIVISOR;
        let steps = capacity - slack;
        let count = (rows + entries).div_ceil(steps) + 1;

        let (settings, user) = (&[], &UserText::default());
        let kernel =
            self.kernel(Recipe { file: &TILES, kernel: "algo::sparse_tiles", settings, user })?;
        let (mut corners, mut cuts) = (stream.zeros(count)?, stream.zeros::<Uint3>(count)?);
        let mut cut_count = stream.zeros::<u32>(1)?;
        let [rows, steps, slack] = [rows, steps, slack].map(|number| number as u32);
        let arguments =
            (&mut corners, count, &mut cuts, &mut cut_count, offsets, rows, steps, slack);
        // SAFETY: each of `count` threads writes a corner, and at most one cut.
        unsafe { kernel.launch(stream, Launch::strided(count), arguments)? };
        let cut_count = stream.download(&cut_count)?[0] as usize;
        Ok(Tiles { shape, corners, cuts: self.copy_of(&cuts.slice(..cut_count)?)? })
    }
}

/// Sets `y` to the product of `matrix` and `x`. It does not wait, and can be captured.
///
/// What `y` held is not read, and a row with no entries gives zero. The work is shared evenly
/// whatever the lengths of the rows, and each run on one device gives the same bits.
///
/// # Errors
/// `InvalidArgument` unless `y` has an item for each row and `x` one for each column, and for memory
/// of another device.
#[track_caller]
pub fn spmv<T: Real + Number, B: GpuBackend>(
    stream: &Stream<B>,
    y: &mut Slice<T, B>,
    matrix: &Csr<T, B>,
    x: &Slice<T, B>,
) -> Result<()> {
    let call = Call::new("spmv", stream)?;
    let Csr { shape: [rows, width], offsets, columns, values, tiles } = matrix;
    call.check_len("`y`", y.len(), *rows)?;
    call.check_len("`x`", x.len(), *width)?;
    let Tile { threads, per_thread } = tiles.shape;
    let settings = &[
        ("Item", Value::of::<T>()),
        ("Operator", Value::Type("algo::Sum")),
        ("threads", Value::Number(threads)),
        ("per_thread", Value::Number(per_thread)),
    ];
    let user = &UserText::default();
    let product = call.kernel(Recipe { file: &SPMV, kernel: "algo::spmv", settings, user })?;
    let (corners, cuts) = (&tiles.corners, &tiles.cuts);
    let launch = call.grid(corners.len() - 1, threads)?;
    if cuts.is_empty() {
        let arguments = (y, x, corners, offsets, columns, values, DevicePtr::NULL);
        // SAFETY: the matrix's indices are within its shape, and its tiles were cut for this kernel.
        return unsafe { product.launch(stream, launch, arguments) };
    }

    let finish =
        call.kernel(Recipe { file: &CARRIES, kernel: "algo::spmv_carries", settings, user })?;
    let warps = threads.div_ceil(call.info().warp_size as usize);
    let each_cut = call.grid(cuts.len().div_ceil(warps), threads)?;
    // SAFETY: as above. Each tile writes its carry before the second kernel reads any.
    unsafe {
        let mut carries = stream.uninit::<T>(corners.len() - 1)?;
        let arguments = (&mut *y, x, corners, offsets, columns, values, &mut carries);
        product.launch(stream, launch, arguments)?;
        finish.launch(stream, each_cut, (y, &carries, cuts, cuts.len() as u32))
    }
}
