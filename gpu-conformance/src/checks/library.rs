//! A realistic library: a struct, generic over its item type and back end, that holds its device,
//! stream, buffers and kernels.

use gpu_core::{Buffer, Device, During, GpuBackend, Launch, Real, Result, Slice, Stream};

use crate::support::{Rig, error_of};

gpu_core::kernels!(mod tracking, file = "kernels/library.cu");

/// A moving average of each of several channels.
#[derive(Debug)]
struct Averager<T, B: GpuBackend> {
    device: Device<B>,
    stream: Stream<B>,
    kernels: tracking::Kernels<B>,
    averages: Buffer<T, B>,
    latest: Buffer<T, B>,
}

impl<T: Real, B: GpuBackend> Averager<T, B> {
    fn new(device: &Device<B>, channels: usize) -> Result<Self> {
        let stream = device.new_stream()?;
        Ok(Self {
            device: device.clone(),
            kernels: tracking::Kernels::clone(&*device.local(|| tracking::load(device))?),
            averages: stream.zeros(channels)?.with_label("averages"),
            latest: stream.zeros(channels)?,
            stream,
        })
    }

    /// Takes in samples, which may be the work of any stream.
    #[track_caller]
    fn add(&mut self, samples: &Slice<T, B>) -> Result<()> {
        let Self { stream, kernels, averages, latest, .. } = self;
        stream.copy(latest, samples).during("adding samples")?;
        let launch = Launch::strided(averages.len());
        // SAFETY: the copy has shown that both spans are equally long.
        unsafe { kernels.track::<T>(stream, launch, averages, &*latest, T::from_f64(0.25)) }
    }

    fn averages(&self) -> Result<Vec<T>> {
        self.device.stream().download(&self.averages)
    }
}

fn average<T: Real, B: GpuBackend>(device: &Device<B>) -> Result<()> {
    const CHANNELS: usize = 1001;
    let stream = device.stream();
    let mut averager = Averager::<T, B>::new(device, CHANNELS)?;
    for step in 1..=3 {
        let samples: Vec<T> = (0..CHANNELS).map(|at| T::from_f64((at * step) as f64)).collect();
        averager.add(&stream.upload(&samples)?)?;
    }
    let short = stream.zeros::<T>(5)?;
    error_of(averager.add(&short)).refuses("while adding samples");

    // 1/4 x (3 + 3/4 x 2 + 9/16 x 1), which is exact in either precision.
    for (channel, average) in averager.averages()?.into_iter().enumerate() {
        assert_eq!(average.to_f64(), channel as f64 * 81.0 / 64.0);
    }
    Ok(())
}

pub fn a_generic_struct_runs_in_both_precisions<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    std::thread::scope(|scope| {
        let single = scope.spawn(|| average::<f32, B>(&device));
        average::<f64, B>(&device)?;
        single.join().expect("the thread panicked")
    })
}
