//! Keeps the grid of a cooperative launch to the blocks that can be resident at once.

use super::shape::{LaunchShape, Request};
use super::{Function, Launch};
use crate::Result;
use crate::context::DeviceCall;
use crate::lock::Lock;

/// The back end's last answer: for which threads and shared bytes, and how many blocks.
#[derive(Default)]
pub(super) struct Residency(Lock<Option<((u32, usize), u32)>>);

impl Residency {
    pub fn forget(&self) {
        *self.0.lock() = None;
    }
}

impl Function {
    /// The block has been checked.
    pub(super) fn resident_blocks(
        &self,
        call: DeviceCall<'_>,
        threads: u32,
        shared_bytes: usize,
    ) -> Result<u32> {
        let (block, kernel) = ((threads, shared_bytes), self.entry.kernel.handle);
        if let Some((_, blocks)) = self.residency.0.lock().filter(|(known, _)| *known == block) {
            return Ok(blocks);
        }
        // SAFETY: the function keeps its module loaded.
        let blocks = unsafe { call.kernel_resident_blocks(kernel, threads, shared_bytes)? };
        *self.residency.0.lock() = Some((block, blocks));
        Ok(blocks)
    }

    /// `shape` if it can be resident. A strided launch gets fewer blocks, and any other is refused.
    pub(super) fn resident_shape(
        &self,
        call: DeviceCall<'_>,
        launch: &Launch<'_>,
        mut shape: LaunchShape,
    ) -> Result<LaunchShape> {
        if shape.grid.contains(&0) {
            return Ok(shape);
        }
        let (threads, info) = (shape.block.iter().product(), &call.context.info);
        let most = self.resident_blocks(call, threads, launch.shared_bytes)?;
        if let Request::Strided(_) = launch.request {
            // On the CPU, more blocks than cores would only take turns.
            let useful = if info.is_cpu { most.min(info.multiprocessors) } else { most };
            shape.grid[0] = shape.grid[0].min(useful.max(1));
        }
        let blocks: u128 = shape.grid.iter().map(|axis| u128::from(*axis)).product();
        if blocks <= most.into() {
            return Ok(shape);
        }
        let reason = format!(
            "its blocks wait for each other, so all must be resident: asked for {blocks} blocks of \
             {threads} threads, and {most} fit; loop in the kernel, with `Launch::strided`"
        );
        Err(self.refusal(call, &reason))
    }
}
