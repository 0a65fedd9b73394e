//! Placement, messages and collectives.

use anygpu::mpi::{Ranks, Reducible, Reduction};
use anygpu::prelude::*;
use anygpu::{Placement, PlacementOptions, Result};

use crate::job::passes;

#[test]
fn the_communicator_and_the_launcher_agree_on_placement() {
    passes(3, |ranks, device| {
        assert_eq!(ranks.placement(2, &PlacementOptions::default())?, Placement::from_env(2)?);
        assert_eq!(device_id(device), ranks.rank() % device_get_count::<Auto>()?);
        assert_eq!(anygpu::open()?, *device);
        Ok(())
    });
}

#[test]
fn views_go_round_a_ring_behind_the_work_of_other_streams() {
    passes(3, |ranks, device| {
        let (stream, other, half) = (device.stream(), device.new_stream()?, 1 << 19);
        let (next, previous) = ((ranks.rank() + 1) % 3, (ranks.rank() + 2) % 3);
        let mut items = stream.zeros::<u32>(2 * half)?;
        for round in 0..5 {
            other.fill(&mut items, 10 * round + ranks.rank() as u32)?;
            let (outgoing, mut incoming) = items.split_at_mut(half)?;
            ranks.exchange(stream, &outgoing, next, &mut incoming, previous)?;
            let wanted = [ranks.rank(), previous].map(|rank| vec![10 * round + rank as u32; half]);
            assert!(other.download(&items)? == wanted.concat());
        }
        Ok(())
    });
}

#[test]
fn collectives_reach_every_rank() {
    passes(3, |ranks, device| {
        let (stream, rank) = (device.stream(), ranks.rank() as f64);
        for (reduction, wanted) in [
            (Reduction::Sum, [3.0, -3.0]),
            (Reduction::Min, [0.0, -2.0]),
            (Reduction::Max, [2.0, 0.0]),
        ] {
            let mut items = stream.upload(&[rank, -rank])?;
            ranks.all_reduce(stream, &mut items, reduction)?;
            assert_eq!(stream.download(&items)?, wanted);
        }
        let mut items = stream.upload(&[rank; 3])?;
        ranks.broadcast(stream, &mut *items.slice_mut(1..)?, 2)?;
        assert_eq!(stream.download(&items)?, [rank, 2.0, 2.0]);

        let mut nothing = stream.zeros::<i32>(0)?;
        ranks.broadcast(stream, &mut nothing, 0)?;
        ranks.all_reduce(stream, &mut nothing, Reduction::Sum)
    });
}

/// Sends `len` items that are zero but for marks spread over them.
fn send_long(ranks: &Ranks, device: &Device<Auto>, len: usize) -> Result<()> {
    let (stream, marks) = (device.stream(), [0, len / 3, len / 2, len - 1]);
    let mut items = stream.zeros::<u64>(len)?;
    if ranks.rank() == 0 {
        for mark in marks {
            stream.fill(&mut *items.slice_mut(mark..=mark)?, mark as u64 + 1)?;
        }
        return ranks.send(stream, &items, 1);
    }
    ranks.receive(stream, &mut items, 0)?;
    for mark in marks {
        assert_eq!(stream.download(&*items.slice(mark..=mark)?)?, [mark as u64 + 1]);
    }
    Ok(())
}

#[test]
fn a_long_message_goes_in_pieces() {
    passes(2, |ranks, device| send_long(ranks, device, (1 << 23) + 1));
}

#[test]
#[ignore = "needs 9 GiB of memory"]
fn a_message_may_have_more_bytes_than_mpi_can_count() {
    passes(2, |ranks, device| send_long(ranks, device, (1 << 28) + 1));
}

#[test]
fn integers_keep_their_order_and_their_sums_wrap() {
    fn check<T: Reducible + PartialEq + std::fmt::Debug>(
        ranks: &Ranks,
        stream: &Stream<Auto>,
        [least, most, sum]: [T; 3],
    ) -> Result<()> {
        for (reduction, wanted) in
            [(Reduction::Min, least), (Reduction::Max, most), (Reduction::Sum, sum)]
        {
            // A library may have one loop for whole vectors, and another for the rest.
            let mut items = stream.upload(&[[least, most][ranks.rank()]; 67])?;
            ranks.all_reduce(stream, &mut items, reduction)?;
            assert_eq!(stream.download(&items)?, [wanted; 67], "{reduction:?}");
        }
        Ok(())
    }
    passes(2, |ranks, device| {
        let stream = device.stream();
        check(ranks, stream, [2, u32::MAX, 1])?;
        check(ranks, stream, [2, u64::MAX, 1])?;
        check(ranks, stream, [i32::MIN, -1, i32::MAX])?;
        check(ranks, stream, [-1, i64::MAX, i64::MAX - 1])
    });
}
