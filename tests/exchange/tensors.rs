//! DLPack's tensors: their fields, their order on streams, and when their deleters run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use anygpu::ErrorKind::InvalidArgument;
use anygpu::Grid;
use anygpu::dlpack::dlpark::ffi::{DLDataType, DLDevice, DLDeviceType, DLManagedTensor, DLTensor};
use anygpu::dlpack::dlpark::{DlpackFlags, legacy};
use anygpu::dlpack::{export, export_legacy, import};
use anygpu::prelude::*;
use anyhow::Result;

use crate::{fails, own_host};

pub fn tensors_come_back<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let cells: Vec<_> = (0..6).map(|n| [n, -n]).collect();
    let grid = Grid::upload(stream, [2, 3], &cells)?;
    let address = grid.device_ptr();
    let tensor = export(stream, grid)?;
    let fields = tensor.validate()?;
    assert_eq!((fields.shape(), fields.strides()), (&[2, 3, 2][..], Some(&[6, 2, 1][..])));
    assert_eq!((fields.dtype(), tensor.flags()), (DLDataType::of::<i32>(), DlpackFlags::empty()));
    let expected = match stream.device().info().backend {
        "cuda" => DLDeviceType::CUDA,
        "hip" => DLDeviceType::ROCM,
        _ => DLDeviceType::CPU,
    };
    assert_eq!(fields.device().device_type, expected);

    // SAFETY: these tensors are sound, and nothing else writes their memory.
    unsafe {
        let mut back = import::<i32, 3, _>(stream, tensor)?;
        assert_eq!((back.shape(), back.device_ptr()), ([2, 3, 2], address));
        stream.write(&mut back.cells_mut()?.slice_mut(..2)?, &[8, 9])?;
        let again = import::<[i32; 2], 2, _>(stream, export_legacy(stream, back)?)?;
        assert_eq!(again.view().slice([0..2, 0..1])?.download(stream)?, [[8, 9], [3, -3]]);

        let shared = Arc::new(stream.upload(&[1.0f32])?);
        fails(export_legacy(stream, Arc::clone(&shared)), InvalidArgument, "read-only");
        let mut lent = import::<f32, 1, _>(stream, export(stream, Arc::clone(&shared))?)?;
        assert_eq!((lent.is_read_only(), Arc::strong_count(&shared)), (true, 2));
        fails(lent.view_mut(), InvalidArgument, "read-only");
        let tensor = export(stream, lent)?;
        assert_eq!(tensor.flags(), DlpackFlags::READ_ONLY);
        std::thread::spawn(|| drop(tensor)).join().unwrap();
        assert_eq!(Arc::strong_count(&shared), 1);

        let empty = export(stream, Grid::<u8, 2, _>::zeros(stream, [0, 4])?)?;
        assert!(empty.validate()?.data_ptr().is_null());
        assert_eq!(import::<u8, 2, _>(stream, empty)?.shape(), [0, 4]);
    }
    let elsewhere = own_host()?.stream().zeros::<u8>(1)?;
    fails(export(own_host()?.stream(), elsewhere), InvalidArgument, "device");
    Ok(())
}

/// Queues enough work that whatever is not ordered behind it would overtake it.
fn keep_busy<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut memory =
        stream.zeros::<u8>(if stream.device().info().is_cpu { 1 << 23 } else { 1 << 29 })?;
    (0..20).try_for_each(|value| stream.fill(&mut memory, value))?;
    Ok(())
}

/// The other library is played by untracked views of the same address, on a stream of its own.
pub fn tensors_are_ordered<B: GpuBackend>(ours: &Stream<B>) -> Result<()> {
    let theirs = &ours.device().new_stream()?;
    let (mut cells, mut seen) = (ours.zeros::<u32>(1000)?, theirs.zeros::<u32>(1000)?);
    // SAFETY: the pool or the tensor keeps the memory, and the test is that its uses are ordered.
    let mut untracked = unsafe { theirs.borrow_memory::<u32>(cells.device_ptr(), 1000)? };
    keep_busy(ours)?;
    ours.fill(&mut cells, 1)?;
    let tensor = export(theirs, cells)?;
    assert_eq!(theirs.download(&untracked)?, [1; 1000]);

    keep_busy(theirs)?;
    theirs.fill(&mut untracked, 2)?;
    // SAFETY: the other library's work is on `theirs`.
    let mut back = unsafe { import::<u32, 1, _>(theirs, tensor)? };
    assert_eq!(ours.download(&back)?, [2; 1000]);

    keep_busy(ours)?;
    ours.fill(back.cells_mut()?, 3)?;
    let tensor = export(theirs, back)?;
    keep_busy(theirs)?;
    theirs.copy(&mut seen, &untracked)?;
    drop((untracked, tensor));
    // This may take the same memory from the pool, and must not clear it before that copy.
    let _next = ours.zeros::<u32>(1000)?;
    assert_eq!(ours.download(&seen)?, [3; 1000]);
    Ok(())
}

/// A tensor of another library, whose deleter counts its calls.
struct Foreign {
    fields: DLTensor,
    deletions: AtomicU32,
}

impl Foreign {
    fn tensor(&self, change: impl FnOnce(&mut DLTensor)) -> legacy::Dlpack {
        unsafe extern "C" fn delete(tensor: *mut DLManagedTensor) {
            // SAFETY: it is the box below, and the count outlives it.
            unsafe {
                (*Box::from_raw(tensor).manager_ctx.cast::<AtomicU32>()).fetch_add(1, SeqCst)
            };
        }
        let manager_ctx = (&raw const self.deletions).cast_mut().cast();
        let mut tensor =
            DLManagedTensor { dl_tensor: self.fields, manager_ctx, deleter: Some(delete) };
        change(&mut tensor.dl_tensor);
        // SAFETY: each test keeps the shape and the strides for longer than the tensor.
        unsafe { legacy::Dlpack::from_raw(Box::into_raw(Box::new(tensor))).unwrap() }
    }
}

pub fn foreign_tensors_are_checked<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let owner = export(stream, Grid::upload(stream, [1, 4], &[1u32, 2, 3, 4])?)?;
    // SAFETY: nothing changes the fields.
    let foreign = Foreign { fields: unsafe { *owner.tensor() }, deletions: AtomicU32::new(0) };
    let (mut pair, mut odd, mut gaps, mut negative) = ([1, 2], [77, 1], [4, 2], [1, -2]);
    // SAFETY: each tensor is either sound or refused.
    unsafe {
        let part = |it: &mut DLTensor| {
            (it.shape, it.strides, it.byte_offset) = (pair.as_mut_ptr(), odd.as_mut_ptr(), 8)
        };
        let mut last_two = import::<u32, 2, _>(stream, foreign.tensor(part))?;
        assert_eq!(stream.download(&last_two)?, [3, 4]);
        let other = stream.device().new_stream()?;
        keep_busy(&other)?;
        other.fill(last_two.cells_mut()?, 9)?;
        let written = other.record()?;
        assert_eq!(foreign.deletions.load(SeqCst), 0);
        last_two.release();
        assert_eq!(foreign.deletions.load(SeqCst), 1);
        let whole =
            import::<u32, 2, _>(stream, foreign.tensor(|it| it.strides = std::ptr::null_mut()))?;
        assert_eq!(stream.download(&whole)?, [1, 2, 9, 9]);
        written.synchronize()?;

        let mut copy = other.zeros(4)?;
        keep_busy(&other)?;
        let busy = other.record()?;
        other.copy(&mut copy, &whole)?;
        drop(whole);
        assert_eq!((busy.is_done()?, foreign.deletions.load(SeqCst)), (true, 2));

        let vulkan = DLDevice { device_type: DLDeviceType::VULKAN, device_id: 0 };
        let second = DLDevice { device_type: DLDeviceType::CUDA, device_id: 9 };
        for (tensor, cause) in [
            (foreign.tensor(|it| it.dtype = DLDataType::of::<f32>()), "holds `f32`, but `u32`"),
            (foreign.tensor(|it| it.dtype.lanes = 2), "lanes: 2"),
            (
                foreign.tensor(|it| it.ndim = 1),
                "has rank 1, with the shape [1], but a grid of rank 2",
            ),
            (foreign.tensor(|it| it.strides = gaps.as_mut_ptr()), "has the strides [4, 2]"),
            (foreign.tensor(|it| it.shape = negative.as_mut_ptr()), "malformed"),
            (foreign.tensor(|it| it.byte_offset = 1), "aligned"),
            (foreign.tensor(|it| it.data = std::ptr::null_mut()), "not a range of addresses"),
            (foreign.tensor(|it| it.device = vulkan), "is on a device of DLPack's type 7, but"),
            (foreign.tensor(|it| it.device = second), "is on cuda:9, but the stream is on"),
        ] {
            let error = fails(import::<u32, 2, _>(stream, tensor), InvalidArgument, cause);
            assert_eq!(error.call(), "dlpack::import");
        }
    }
    assert_eq!(foreign.deletions.load(SeqCst), 11);
    Ok(())
}
