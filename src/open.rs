//! The device that this process should use, and a word to the user if that is the CPU.

use std::io::Write;

use crate::{Auto, Device, Placement, Rank, Result, device_get_count};

/// Opens this process's device on the back end that [`Auto`] chooses.
///
/// A process on its own gets the device that `ANYGPU_DEVICE` names, or else the first. Under a
/// launcher such as mpirun or srun, the node's devices are dealt to its ranks: see [`Placement`].
///
/// # Errors
/// If no back end can be used, an error with the answer of each; `InvalidArgument` for a malformed
/// `ANYGPU_*` or launcher variable, or a device that is not there.
#[track_caller]
pub fn open() -> Result<Device<Auto>> {
    let device_count = device_get_count::<Auto>().map_err(|error| error.renamed("open"))?;
    Device::open(Placement::from_env(device_count)?.device())
}

/// Opens a CPU device of the caller's own, with every check on and each finding a fault.
///
/// A fault kills only that device, so a test that calls this cannot fail the tests beside it. The
/// device closes when the last thing made on it drops. It has the type of [`open`]'s device, and is
/// the CPU even on a machine with a GPU.
///
/// ```
/// use anygpu::prelude::*;
///
/// anygpu::kernels!(mod buggy, source = "__global__ void clear(float* x) { x[gpu::index()] = 0; }");
///
/// # fn main() -> anygpu::Result<()> {
/// let device = anygpu::test_device()?;
/// let mut density = device.stream().zeros::<f32>(100)?;
/// let buggy = buggy::load(&device)?;
/// // SAFETY: the device stops the threads that are past the end.
/// let launched = unsafe { buggy.clear(device.stream(), Launch::new(1, 128), &mut density) };
///
/// // The fault comes from the launch itself, or at the latest from the next wait.
/// let error = launched.and_then(|()| device.synchronize()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::KernelFault);
///
/// anygpu::test_device()?.synchronize()?;
/// # Ok(())
/// # }
/// ```
///
/// # Errors
/// `InvalidArgument` for a malformed `ANYGPU_*` variable.
#[cfg(feature = "host")]
#[track_caller]
pub fn test_device() -> Result<Device<Auto>> {
    let _call = gpu_core::OuterCall::enter("test_device");
    Device::new(Auto::on_the_cpu(crate::Host::builder().debug(true).open(0)?))
}

/// Why [`Auto`] fell to the CPU, which nobody asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fall {
    NoDriver,
    /// This back end's driver shows no device.
    NoDevice(&'static str),
    /// There is no driver where this variable says.
    NotAt(&'static str),
}

impl Fall {
    /// Tells the user on stderr, where they would want to know.
    pub(crate) fn announce(self) {
        if let Some(notice) = self.notice(Rank::from_env().ok().flatten()) {
            // One write, so that the lines of several nodes do not mix.
            let _ = std::io::stderr().write_all(format!("anygpu: {notice}\n").as_bytes());
        }
    }

    /// A laptop with no driver needs no notice, but a job was probably meant for GPUs.
    fn notice(self, rank: Option<Rank>) -> Option<String> {
        let cause = match self {
            Self::NoDriver => "there is no GPU driver".to_owned(),
            Self::NoDevice(driver) => format!("the {driver} driver shows no device"),
            Self::NotAt(variable) => format!("there is no driver where {variable} says"),
        };
        match rank {
            None => (self != Self::NoDriver).then(|| format!("{cause}, so this runs on the CPU")),
            Some(rank) => (rank.local() == 0).then(|| {
                format!(
                    "{rank}: {cause}, so this node runs on the CPU; set ANYGPU_BACKEND=host if \
                     that is meant"
                )
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_hears_of_any_fall_once_a_node_and_a_lone_process_only_of_an_idle_driver() {
        let rank = |local: &str| {
            Rank::from_variables(|name| (name == "SLURM_LOCALID").then(|| local.into())).unwrap()
        };
        let told = |fall: Fall| ["", "0", "1"].map(|local| fall.notice(rank(local)).is_some());
        assert_eq!(told(Fall::NoDriver), [false, true, false]);
        assert_eq!(told(Fall::NoDevice("cuda")), [true, true, false]);
    }
}
