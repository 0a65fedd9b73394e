//! The check of a launch's dimensions against the axes that its kernel reads.

use super::shape::AXES;
use super::{Function, Launch, LaunchShape};
use crate::backend::{FaultDetail, Status};
use crate::compile::AxisUse;
use crate::context::DeviceCall;
use crate::state::Queue;
use crate::{ErrorKind, Result, Suspect};

impl Function {
    pub(super) fn check_axes(
        &self,
        call: DeviceCall<'_>,
        queue: &Queue,
        launch: &Launch<'_>,
    ) -> Result<()> {
        let LaunchShape { grid, block } = self.shape(call, launch)?;
        let threads = [0, 1, 2].map(|axis| u64::from(grid[axis]) * u64::from(block[axis]));
        let Some(finding) = mismatch(&self.axis_use, launch.dimensions.into(), threads) else {
            return Ok(());
        };
        let (name, location) = (self.entry.kernel.name, call.site.location);
        let shape = Some((grid, block));
        call.object_to(
            Suspect { name, location, stream: queue.id, shape, replayed_at: None },
            finding,
        )
    }
}

/// What is wrong with a launch that was given so many `dimensions`, and has these `threads`.
fn mismatch(kernel: &AxisUse, dimensions: usize, threads: [u64; 3]) -> Option<Status> {
    if threads.contains(&0) {
        return None;
    }
    let finding =
        |words: String| Status::new(ErrorKind::KernelFault, format!("wrong launch shape: {words}"));
    if let Some(read) = kernel.needs.iter().skip(dimensions).flatten().next() {
        let given = if dimensions == 1 { "one dimension" } else { "two dimensions" };
        let words =
            format!("it reads `{}`, which is always 0 in a launch of {given}", read.spelling);
        let detail = FaultDetail { source: read.line.clone(), ..FaultDetail::default() };
        return Some(finding(words).with_detail(detail));
    }
    let axis = (1..3).find(|axis| kernel.ignores[*axis] && threads[*axis] > 1)?;
    let (name, count) = (AXES[axis], threads[axis]);
    Some(finding(format!(
        "it reads no {name} index, so the {count} threads along {name} do the same work"
    )))
}
