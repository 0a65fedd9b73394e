//! Scalars that stay on the device, and the loops that it runs.

use anygpu::Result;
use anygpu::loops::{Max, Scalar, Sum, atomic};
use anygpu::prelude::*;

use crate::rig::assert_error;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Idle,
    Running { since: f64, rates: [u16; 9] },
}

pub fn scalars_hold_any_plain_data<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let running = Phase::Running { since: 1.5, rates: [7; 9] };
    let (mut phase, mut pair) =
        (Scalar::new(stream, running)?, Scalar::new(stream, (3u8, -0.1f64))?);
    assert_eq!((phase.get(stream)?, pair.get(stream)?), (running, (3, -0.1)));
    stream.for_each(
        &mut pair,
        kernel!(|pair| if let Phase::Running { since, rates } = phase {
            *pair = (pair.0 + rates[8] as u8, since);
        }),
    )?;
    phase.set(stream, Phase::Idle)?;
    assert_eq!((phase.get(stream)?, pair.get(stream)?), (Phase::Idle, (10, 1.5)));

    let mut captured = None;
    stream.capture(|stream| Scalar::new(stream, running).map(|it| captured = Some(it)))?;
    assert_eq!(captured.map(|it| it.get(stream)).transpose()?, Some(running));

    let (mut number, mut copy) = (Scalar::new(stream, 0u64)?, stream.zeros(1)?);
    stream.write(&mut number.view_mut(), &[1 << 40])?;
    stream.for_each(&mut number, kernel!(|number| *number += 1))?;
    stream.copy(&mut copy, &number.view())?;
    assert_eq!(stream.download(&copy)?, [(1 << 40) + 1]);
    Ok(())
}

pub fn results_pass_between_kernels<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    const LEN: usize = 100_000;
    let mut x = stream.upload(&Vec::from_iter(1..=LEN as u64))?;
    let (mut sum, mut peak) = (Scalar::new(stream, 0u64)?, Scalar::new(stream, 0u64)?);
    let (mut ratio, mut calls) = (Scalar::new(stream, 0u64)?, stream.zeros::<u32>(1)?);
    let (side, offset) = (stream.device().new_stream()?, 3);
    stream.reduce_into((&mut sum, &mut peak), &x, (Sum, Max), kernel!(|x| (x, x)))?;
    side.reduce_then(
        &mut x,
        Max,
        kernel!(|x| {
            *x += sum / peak;
            *x
        }),
        (&mut ratio, &mut calls),
        kernel!(|(largest, (ratio, calls))| {
            *ratio = (largest + offset) * 1000 / peak;
            *calls += 1;
        }),
    )?;
    let (ratio, borrowed) = (&ratio, &mut peak);
    stream.for_each(&mut x, kernel!(|x| *x += ratio + borrowed))?;
    let added = LEN as u64 / 2 + 1500 + LEN as u64;
    assert_eq!(stream.download(&x)?, Vec::from_iter(1 + added..=LEN as u64 + added));
    assert_eq!(stream.download(&calls)?, [1]);

    let two = stream.reduce_then(0..9, Sum, kernel!(|i| i), &mut x, kernel!(|_| {}));
    assert_error(two, ErrorKind::InvalidArgument, "`results` must be one item long");
    Ok(())
}

/// Takes Collatz steps from `start` until 1, and logs each number. It does not wait.
fn collatz<B: GpuBackend>(
    stream: &Stream<B>,
    start: u64,
    most: usize,
) -> Result<(Scalar<usize, B>, Buffer<u64, B>)> {
    let (mut number, mut done) = (Scalar::new(stream, start)?, Scalar::new(stream, start == 1)?);
    let (mut place, mut log) = (Scalar::new(stream, 0usize)?, stream.zeros::<u64>(200)?);
    let rounds = stream.repeat_until(&mut done, most, |stream, done| {
        let mut odd = stream.zeros::<u32>(1)?;
        stream.for_each(
            (&number, atomic(&mut odd)),
            kernel!(|(number, odd)| odd.add(0, number as u32 % 2)),
        )?;
        stream.for_each(
            (&mut number, done),
            kernel!(|(number, done)| {
                *number = if odd[0] == 1 { 3 * *number + 1 } else { *number / 2 };
                *done = *number == 1;
            }),
        )?;
        stream.for_each(
            (&mut log, 0..200),
            kernel!(|(entry, index)| if index == place {
                *entry = number
            }),
        )?;
        stream.for_each(&mut place, kernel!(|place| *place += 1))
    })?;
    Ok((rounds, log))
}

pub fn the_device_repeats_until_a_flag_or_a_cap<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let cases = [(27, 200), (6, 200), (1, 200), (27, 40), (27, 0), (6, 8), (7, usize::MAX)];
    let queue_all = |stream: &Stream<B>| cases.map(|(start, most)| collatz(stream, start, most));
    let batched = stream.batch(|stream| Result::<_>::Ok(queue_all(stream)))?;
    for (queued, (start, most)) in queue_all(stream).into_iter().chain(batched).zip(cases.repeat(2))
    {
        let next = |number: &u64| {
            (*number != 1).then(|| [number / 2, 3 * number + 1][*number as usize % 2])
        };
        let mut expected = Vec::from_iter(std::iter::successors(next(&start), next).take(most));
        let (rounds, log) = queued?;
        assert_eq!(rounds.get(stream)?, expected.len(), "from {start}, for at most {most}");
        expected.resize(200, 0);
        assert_eq!(stream.download(&log)?, expected);
    }
    Ok(())
}

fn add<B: GpuBackend>(
    stream: &Stream<B>,
    to: &mut anygpu::Slice<u32, B>,
    from: &Buffer<u32, B>,
    term: u32,
) -> Result<()> {
    stream.for_each((to, from), kernel!(|(to, from)| *to = from + term))
}

pub fn a_body_that_cannot_repeat_is_refused<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let stream = &stream.device().new_stream()?;
    let (mut a, mut b, mut pinned) = (stream.zeros(4)?, stream.zeros(4)?, stream.pinned(4)?);
    let (mut done, mut step) = (Scalar::new(stream, false)?, 0);
    let mut refused = |words, body: &mut dyn FnMut(&Stream<B>) -> Result<()>| {
        let looped = stream.repeat_until(&mut done, 5, |stream, _| body(stream));
        assert_error(looped, ErrorKind::InvalidArgument, words);
    };
    refused("take two steps", &mut |on| {
        add(on, &mut a, &b, 1).map(|()| std::mem::swap(&mut a, &mut b))
    });
    refused("Keep what changes in a `Scalar`", &mut |on| {
        add(on, &mut a, &b, step).map(|()| step += 1)
    });
    refused("use the stream that", &mut |_| add(stream, &mut a, &b, 1));
    refused("use the stream that", &mut |_| stream.copy(&mut a, &b));
    refused("use the stream that", &mut |_| stream.write(&mut a, &[1; 4]));
    refused("Keep what changes in a `Scalar`", &mut |on| {
        step += 1;
        on.fill(&mut *a.cast_mut::<u64>()?, u64::from(step))
    });
    refused("queued nothing", &mut |_| Ok(()));
    refused("a wait cannot be in the body", &mut |on| on.synchronize());
    refused("pinned, managed or borrowed", &mut |on| add(on, &mut pinned, &b, 1));
    refused("a loop that the device runs cannot", &mut |on| {
        on.repeat_until(&mut Scalar::new(on, false)?, 1, |on, _| add(on, &mut a, &b, 1)).map(drop)
    });
    refused("lent to other code", &mut |on| {
        add(on, &mut a, &b, 1)?;
        stream.device().stream().external(&[anygpu::Access::read(&a)], drop)
    });
    assert_eq!([stream.download(&a)?, stream.download(&b)?], [[0; 4]; 2]);

    stream.repeat_until(&mut done, 5, |on, _| {
        add(on, &mut a, &b, 1).and_then(|()| add(on, &mut b, &a, 1))
    })?;
    assert_eq!(stream.download(&b)?, [10; 4]);
    Ok(())
}
