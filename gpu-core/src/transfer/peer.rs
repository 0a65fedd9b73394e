//! Copies between devices.
//!
//! A history holds positions of its own device only. So the copy runs on the destination's stream
//! between two empty reads on a stream of the source's: the first is behind the source's writers,
//! and the second keeps later writers, and the pool, behind the copy.

use bytemuck::Pod;

use super::copy::same_length;
use crate::backend::EventKind;
use crate::context::DeviceCall;
use crate::error::Site;
use crate::order::{Operation, Region};
use crate::state::Queue;
use crate::stream::StreamCore;
use crate::trace::Activity;
use crate::{ErrorKind, GpuBackend, Result, Slice, Stream, Tracked};

/// The most that the path through the host holds at once.
const PIECE: usize = 64 << 20;

impl<B: GpuBackend> Stream<B> {
    /// Copies `src`, which is of `from`'s device, to `dst`, which is of this stream's. The copy is
    /// ordered on both streams. It is asynchronous where the back end can copy between the two
    /// devices, and otherwise goes through the host and waits.
    ///
    /// # Errors
    /// `InvalidArgument` if the lengths differ, either is of the wrong device, or in a capture.
    #[track_caller]
    pub fn copy_from_peer<T: Pod>(
        &self,
        dst: &mut Slice<T, B>,
        from: &Stream<B>,
        src: &Slice<T, B>,
    ) -> Result<()> {
        let site = Site::caller("copy_from_peer");
        same_length(self.core().at(site), dst.len(), src.len())?;
        copy_between(site, (self.core(), dst.region()), (from.core(), src.region()))
    }
}

fn copy_between(
    site: Site,
    (to, dst): (&StreamCore, &Region),
    (from, src): (&StreamCore, &Region),
) -> Result<()> {
    let (here, there) = (to.live(site, "a peer copy")?, from.live(site, "a peer copy")?);
    dst.check_device(here.0)?;
    src.check_device(there.0)?;
    if dst.bytes == 0 {
        return Ok(());
    }
    if !dst.is_pinned() && !src.is_pinned() && here.0.context.is_akin_to(there.0.context) {
        match copy_directly(here, dst, there, src) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            done => return done,
        }
    }
    for offset in (0..dst.bytes).step_by(PIECE) {
        let bytes = PIECE.min(dst.bytes - offset);
        // SAFETY: the parts lie in the regions, and end with this call.
        let (dst, src) =
            unsafe { (dst.part(offset, bytes, bytes), src.part(offset, bytes, bytes)) };
        to.write(site, &dst, &from.download::<u8>(site, &src, bytes)?)?;
    }
    Ok(())
}

type Side<'a> = (DeviceCall<'a>, &'a Queue);

fn copy_directly(here: Side<'_>, dst: &Region, there: Side<'_>, src: &Region) -> Result<()> {
    let read_source = || there.1.order(there.0, &[src.reading()]);
    read_source()?;
    follow(here, there)?;
    let (call, peer) = (here.0, there.0.context.info.ordinal);
    let mut queued = false;
    let (accesses, activity) = ([dst.writing()], Activity::Transfer("copy from peer", dst.bytes));
    let tracked = call.without_unwinding(|| {
        here.1.submit(call, Operation::on(&accesses).shown_as(&activity), |ticket| {
            // SAFETY: the history of `dst` keeps and orders it, and what follows does that for `src`.
            unsafe { call.memcpy_peer_async(dst.ptr, src.ptr, peer, dst.bytes, ticket.stream)? };
            queued = true;
            Ok(())
        })?;
        follow(there, here)?;
        read_source()
    });
    if queued && let Err(error) = &tracked {
        let _ = here.1.settle(call);
        there.0.join_hang_of(call, error);
    }
    tracked
}

/// Puts the later work of `waiter` behind all the work so far of `other`.
fn follow(waiter: Side<'_>, other: Side<'_>) -> Result<()> {
    // SAFETY: the caller's `Stream` keeps the handle alive, and the lease the event.
    unsafe {
        let lease = other.0.record(EventKind::Ordering, other.1.opened(other.0)?)?;
        waiter.1.follow_event(waiter.0, lease.event, None).map(drop)
    }
}
