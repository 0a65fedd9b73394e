//! The devices under test, and the lengths and views that each case runs over.

use std::sync::OnceLock;

use anygpu::Result;
use anygpu::algo::tuning::{SortTile, Tile, Tuning};
use anygpu::prelude::*;

/// A stream of its own on a device that the tests share, so that each kernel loads once.
pub struct Rig<B> {
    pub stream: Stream<B>,
    pub tuning: Tuning,
}

/// The GPU's kernels with tiles so small that fibers get through many of them.
pub const SMALL_TILES: Tuning = Tuning {
    reduce: Tile::new(128, 2),
    reduce_blocks: 2,
    scan: Tile::new(128, 1),
    select: Tile::new(128, 1),
    runs: [Tile::new(128, 2); 2],
    histogram: Tile::new(128, 2),
    histogram_rows: 2,
    search: Tile::new(128, 2),
    sparse: Tile::new(128, 2),
    transpose: Tile::new(128, 1),
    sort: [SortTile::new(256, 2, 1); 4],
    scan_window: 2,
    sort_window: 2,
    ..Tuning::NVIDIA
};

impl<B: GpuBackend> Rig<B> {
    pub fn new(device: &Device<B>, tuning: Tuning) -> Result<Self> {
        // SAFETY: the tunings of these tests keep to the documented limits.
        unsafe { tuning.apply(device)? };
        Ok(Self { stream: device.new_stream()?, tuning })
    }

    fn native() -> Result<Self> {
        let device = Device::open(0)?;
        Self::new(&device, Tuning::of(device.info()))
    }

    pub fn is_gpu(&self) -> bool {
        !self.stream.device().info().is_cpu
    }

    /// 0, 1, and those around the edges of a warp, a block and the first tiles.
    pub fn lengths(&self, threads: usize, tile: usize) -> Vec<usize> {
        let edges = [1, 32, 64, threads, tile, 2 * tile];
        let mut lengths: Vec<_> = edges.iter().flat_map(|edge| edge - 1..=edge + 1).collect();
        lengths.push(5 * tile + 77);
        lengths.sort_unstable();
        lengths.dedup();
        lengths
    }

    /// As [`lengths`](Self::lengths), for a tile that is measured in runs of 16 bytes.
    pub fn lengths_of<T>(&self, tile: Tile) -> Vec<usize> {
        self.lengths(tile.threads, tile.threads * (tile.per_thread * 16 / size_of::<T>()).max(1))
    }

    /// A length at which tiles of 32-bit items form more groups than a scan reads at once.
    pub fn many_groups(&self, tile: Tile) -> usize {
        let group = tile.threads.min(self.stream.device().info().warp_size as usize);
        (self.tuning.scan_window + 2) * group * tile.threads * tile.per_thread * 4 + 5
    }

    /// `items` on the device, `offset` items into a buffer that has more on both sides.
    pub fn place<T: Pod>(&self, items: &[T], offset: usize) -> Result<Placed<T, B>> {
        let mut padded = vec![guard(); offset + items.len() + 1];
        padded[offset..][..items.len()].copy_from_slice(items);
        Ok(Placed { buffer: self.stream.upload(&padded)?, offset, stream: self.stream.clone() })
    }

    /// As [`place`](Self::place), for `len` items of output.
    pub fn room<T: Pod>(&self, len: usize, offset: usize) -> Result<Placed<T, B>> {
        self.place(&vec![guard(); len], offset)
    }
}

/// What memory holds where nothing should be written.
pub fn guard<T: Pod>() -> T {
    bytemuck::pod_read_unaligned(&vec![0xA5; size_of::<T>()])
}

pub struct Placed<T, B> {
    buffer: Buffer<T, B>,
    offset: usize,
    stream: Stream<B>,
}

impl<T: Pod, B: GpuBackend> Placed<T, B> {
    pub fn view(&self) -> View<'_, T, B> {
        self.buffer.slice(self.offset..self.buffer.len() - 1).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T, B> {
        let end = self.buffer.len() - 1;
        self.buffer.slice_mut(self.offset..end).unwrap()
    }

    /// Asserts that the view starts with the bits of `expected`, and that nothing else was written.
    #[track_caller]
    pub fn assert_holds(&self, expected: &[T], case: &str) {
        let found = self.stream.download(&self.buffer).unwrap();
        let mut wanted = vec![guard(); found.len()];
        wanted[self.offset..][..expected.len()].copy_from_slice(expected);
        let bytes = |items| bytemuck::cast_slice::<T, u8>(items);
        if bytes(&found) != bytes(&wanted) {
            let wrong =
                (0..found.len()).find(|&at| bytes(&found[at..=at]) != bytes(&wanted[at..=at]));
            let (name, len, offset) = (std::any::type_name::<T>(), expected.len(), self.offset);
            panic!("{case}: {len} of {name} at offset {offset} first differ at {wrong:?}");
        }
    }
}

pub fn cpu() -> Result<Rig<Host>> {
    Rig::native()
}

pub fn cuda() -> Result<Rig<Cuda>> {
    Rig::native()
}

pub fn hip() -> Result<Rig<Hip>> {
    Rig::native()
}

pub fn host(warp_size: u32) -> Device<Host> {
    Device::new(Host::builder().warp_size(warp_size).open(0).unwrap()).unwrap()
}

pub fn warp32() -> Result<Rig<Host>> {
    static DEVICE: OnceLock<Device<Host>> = OnceLock::new();
    Rig::new(DEVICE.get_or_init(|| host(32)), SMALL_TILES)
}

pub fn warp64() -> Result<Rig<Host>> {
    static DEVICE: OnceLock<Device<Host>> = OnceLock::new();
    Rig::new(DEVICE.get_or_init(|| host(64)), SMALL_TILES)
}
