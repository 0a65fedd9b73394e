//! Builds a matrix on the device: its triplets are checked, sorted, summed and split into rows.

use gpu_core::vector::Uint2;
use gpu_core::{
    Buffer, Error, GpuBackend, KernelArg, Launch, Pod, Real, Result, Slice, Stream, host_memory,
};

use super::Csr;
use crate::call::Call;
use crate::source::{File, Recipe, UserText, Value, kernel_file};
use crate::{Index, Number, Order};

const KEYS: File = kernel_file!("sparse_keys.cu");
const ROWS: File = kernel_file!("sparse_rows.cu");

impl<T: Real + Number, B: GpuBackend> Csr<T, B> {
    /// Builds the matrix of this `shape` that has `values[k]` at `rows[k]` and `columns[k]`.
    ///
    /// The triplets may come in any order. Those of one place are added up, to the same bits on
    /// every run. It waits for the stream.
    ///
    /// # Errors
    /// `InvalidArgument` for an index that is out of bounds, which it names; if the three lengths
    /// differ; if they or the shape reach 2^32; or in a capture. `OutOfMemory`.
    #[track_caller]
    pub fn from_triplets<I: Index>(
        stream: &Stream<B>,
        shape: [usize; 2],
        rows: &Slice<I, B>,
        columns: &Slice<I, B>,
        values: &Slice<T, B>,
    ) -> Result<Self> {
        let call = Call::new("Csr::from_triplets", stream)?;
        call.check_len("`columns`", columns.len(), rows.len())?;
        call.check_len("`values`", values.len(), rows.len())?;
        call.check_buildable(shape, rows.len())?;
        let keys = call.keys_of(shape, rows, columns)?;
        call.assemble(shape, keys, call.copy_of(values)?)
    }

    /// As [`from_triplets`](Self::from_triplets), for triplets of row, column and value on the host.
    ///
    /// # Errors
    /// As for [`from_triplets`](Self::from_triplets).
    #[track_caller]
    pub fn upload(
        stream: &Stream<B>,
        shape: [usize; 2],
        triplets: &[(usize, usize, T)],
    ) -> Result<Self> {
        let call = Call::new("Csr::upload", stream)?;
        call.check_buildable(shape, triplets.len())?;
        let rows = call.upload_all(triplets.iter().map(|triplet| triplet.0 as u64))?;
        let columns = call.upload_all(triplets.iter().map(|triplet| triplet.1 as u64))?;
        let keys = call.keys_of(shape, &rows, &columns)?;
        drop((rows, columns));
        call.assemble(shape, keys, call.upload_all(triplets.iter().map(|triplet| triplet.2))?)
    }
}

/// The bits that hold any index below `extent`.
fn bits_for(extent: usize) -> u32 {
    extent.next_power_of_two().ilog2()
}

impl<B: GpuBackend> Call<'_, B> {
    #[track_caller]
    fn check_buildable(&self, [rows, columns]: [usize; 2], triplets: usize) -> Result<()> {
        if self.stream.is_capturing() {
            return Err(
                self.invalid("building a matrix waits, so it cannot be captured; `spmv` can")
            );
        }
        for (count, what) in [(rows, "rows"), (columns, "columns"), (triplets, "triplets")] {
            if u32::try_from(count).is_err() {
                return Err(self
                    .invalid(format!("there are {count} {what}, and the limit is {}", u32::MAX)));
            }
        }
        Ok(())
    }

    #[track_caller]
    fn upload_all<T: Pod>(&self, items: impl ExactSizeIterator<Item = T>) -> Result<Buffer<T, B>> {
        match host_memory::collect(items.len(), items) {
            Ok(items) => self.stream.upload(&items),
            Err(status) => Err(Error::from_status(status, "Csr::upload")),
        }
    }

    #[track_caller]
    pub(super) fn copy_of<T: Pod>(&self, items: &Slice<T, B>) -> Result<Buffer<T, B>> {
        // SAFETY: the copy writes every item.
        let mut copy = unsafe { self.stream.uninit(items.len())? };
        self.stream.copy(&mut copy, items)?;
        Ok(copy)
    }

    /// A key for each triplet, which sorts by row and then by column.
    #[track_caller]
    fn keys_of<I: Index>(
        &self,
        shape: [usize; 2],
        rows: &Slice<I, B>,
        columns: &Slice<I, B>,
    ) -> Result<Buffer<u64, B>> {
        let (settings, user) = (&[("Index", Value::of::<I>())], &UserText::default());
        let kernel =
            self.kernel(Recipe { file: &KEYS, kernel: "algo::sparse_keys", settings, user })?;
        let (count, limits) = (rows.len(), Uint2::from(shape.map(|extent| extent as u32)));
        let (mut keys, mut check) = (self.stream.zeros(count)?, self.index_check()?);
        {
            let (keys, bits, culprit) = (&mut keys, bits_for(shape[1]), check.place());
            let arguments = [
                keys.arg(),
                rows.arg(),
                columns.arg(),
                count.arg(),
                limits.arg(),
                bits.arg(),
                culprit.arg(),
            ];
            // SAFETY: the three arrays have `count` items.
            unsafe { kernel.launch_args(self.stream, Launch::strided(count), &arguments)? };
        }
        let Some(place) = self.culprit(check)? else { return Ok(keys) };
        let row = self.stream.download(&rows.slice(place..=place)?)?[0];
        let column = self.stream.download(&columns.slice(place..=place)?)?[0];
        Err(self.invalid(format!(
            "triplet {place} is at row {row:?} and column {column:?}, which is out of bounds for the \
             shape {shape:?}"
        )))
    }

    /// The keys are those of places within `shape`.
    #[track_caller]
    fn assemble<T: Real + Number>(
        &self,
        shape: [usize; 2],
        mut keys: Buffer<u64, B>,
        mut terms: Buffer<T, B>,
    ) -> Result<Csr<T, B>> {
        let (stream, [row_bits, column_bits]) = (self.stream, shape.map(bits_for));
        let order = Order::ascending().bits(0..row_bits + column_bits);
        crate::sort_by_key_with(stream, &mut keys, &mut terms, &order)?;
        let (mut places, mut values) = (stream.zeros(keys.len())?, stream.zeros(keys.len())?);
        let count = crate::sum_by_key(stream, &mut places, &mut values, &keys, &terms)?;
        drop((keys, terms));
        if count < values.len() {
            values = self.copy_of(&values.slice(..count)?)?;
        }

        let (settings, user) = (&[], &UserText::default());
        let kernel =
            self.kernel(Recipe { file: &ROWS, kernel: "algo::sparse_rows", settings, user })?;
        let (mut offsets, mut columns) = (stream.zeros(shape[0] + 1)?, stream.zeros(count)?);
        let launch = Launch::strided(count.max(offsets.len()));
        let arguments = (&mut offsets, shape[0], &mut columns, &places, count as u32, column_bits);
        // SAFETY: there is an offset on each side of each row, and `count` columns and places.
        unsafe { kernel.launch(stream, launch, arguments)? };
        // SAFETY: that kernel has written the offsets of `count` entries.
        let tiles = unsafe { self.tiles_of(&offsets, count)? };
        Ok(Csr { shape, offsets, columns, tiles, values })
    }
}
