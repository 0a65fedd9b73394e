//! Which device each rank on a node gets. The mapping is a pure function of the rank and the options,
//! which come from the environment.

mod options;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

pub use options::{Distribution, PlacementOptions};

use crate::error::Site;
use crate::{Error, Rank, Result};

/// The device of every rank on one node, as one of them sees it. Ranks count from 0 on each node.
///
/// It takes all ranks to see the same devices. Where a launcher shows each rank one GPU, all get
/// their own device 0, which is right, but they then seem to share it.
///
/// ```
/// # use gpu_core::{Distribution, Placement, PlacementOptions};
/// let options = PlacementOptions::default().distribution(Distribution::Blocks);
/// let placement = Placement::new(4, 8, 3, &options)?; // rank 4 of 8, on 3 devices
/// assert_eq!(placement.device(), 1);
/// assert_eq!(placement.sharers().collect::<Vec<_>>(), [3, 4, 5]);
/// assert_eq!(placement.master_of(1), Some(3));
/// # Ok::<(), gpu_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    rank: usize,
    ranks: usize,
    /// The devices to deal out, with the preferred one first. Never empty.
    devices: Vec<usize>,
    distribution: Distribution,
}

impl Placement {
    /// Places `ranks` ranks, of which this is number `rank`, on a node with `device_count` devices.
    ///
    /// # Errors
    /// `InvalidArgument` if `rank` is not below `ranks`, there is no device, the list names a
    /// device that is not there, or it lacks the preferred one.
    #[track_caller]
    pub fn new(
        rank: usize,
        ranks: usize,
        device_count: usize,
        options: &PlacementOptions,
    ) -> Result<Self> {
        let site = Site::caller("Placement::new");
        Self::plan(rank, ranks, device_count, options).map_err(|message| site.invalid(message))
    }

    /// The placement that `anygpu::open()` uses: this process's [`Rank`], or rank 0 of 1 with no
    /// launcher, under [`PlacementOptions::from_env`].
    ///
    /// Where the launcher does not say how many ranks the node has, later ones than this are left out.
    ///
    /// # Errors
    /// `InvalidArgument`, naming the variable and its value, if one is malformed or does not fit
    /// `device_count`.
    #[track_caller]
    pub fn from_env(device_count: usize) -> Result<Self> {
        let site = Site::caller("Placement::from_env");
        let (rank, options) = (Rank::from_env()?, PlacementOptions::from_env()?);
        Self::for_launcher(rank, device_count, &options).map_err(|message| site.invalid(message))
    }

    /// As [`from_env`](Self::from_env), with the variables that a fuzzer made up.
    #[cfg(feature = "fuzzing")]
    #[doc(hidden)]
    pub fn from_variables(
        lookup: &dyn Fn(&str) -> Option<OsString>,
        device_count: usize,
    ) -> Result<Self, String> {
        let rank = Rank::from_variables(lookup).map_err(|error| error.message().to_owned())?;
        let options = PlacementOptions::read(lookup).map_err(|status| status.to_string())?;
        Self::for_launcher(rank, device_count, &options)
    }

    fn for_launcher(
        rank: Option<Rank>,
        device_count: usize,
        options: &PlacementOptions,
    ) -> Result<Self, String> {
        let Some(rank) = rank else {
            options.check_first_exists(device_count)?;
            return Self::plan(0, 1, device_count, options);
        };
        if rank.local_size().is_none() {
            options.check_needs_no_size(rank.launcher())?;
        }
        let ranks = rank.local_size().unwrap_or(rank.local() + 1);
        Self::plan(rank.local(), ranks, device_count, options)
    }

    fn plan(
        rank: usize,
        ranks: usize,
        device_count: usize,
        options: &PlacementOptions,
    ) -> Result<Self, String> {
        if rank >= ranks {
            return Err(format!("there is no rank {rank} among {ranks} on a node"));
        }
        let devices = options.devices_in_order(device_count)?;
        Ok(Self { rank, ranks, devices, distribution: options.distribution })
    }

    /// This rank's number on its node.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks the node has.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// This rank's device.
    pub fn device(&self) -> usize {
        self.deal(self.rank)
    }

    /// The device of `rank`, if the node has such a rank.
    pub fn device_of(&self, rank: usize) -> Option<usize> {
        (rank < self.ranks).then(|| self.deal(rank))
    }

    /// The ranks on this rank's device, itself included, in order.
    pub fn sharers(&self) -> impl Iterator<Item = usize> {
        self.ranks_on(self.device())
    }

    /// The lowest rank on `device`, if it has any.
    pub fn master_of(&self, device: usize) -> Option<usize> {
        self.ranks_on(device).next()
    }

    /// Whether this is the lowest rank on its device.
    pub fn is_master(&self) -> bool {
        self.master_of(self.device()) == Some(self.rank)
    }

    /// Whether another rank has this rank's device.
    pub fn is_shared(&self) -> bool {
        self.sharers().nth(1).is_some()
    }

    /// Whether all the node's ranks have the same device.
    pub fn is_one_device_per_node(&self) -> bool {
        self.sharers().count() == self.ranks
    }

    fn ranks_on(&self, device: usize) -> impl Iterator<Item = usize> {
        (0..self.ranks).filter(move |&rank| self.deal(rank) == device)
    }

    fn deal(&self, rank: usize) -> usize {
        let entries = self.devices.len();
        self.devices[match self.distribution {
            Distribution::RoundRobin => rank % entries,
            Distribution::Blocks => (rank as u128 * entries as u128 / self.ranks as u128) as usize,
        }]
    }
}

impl Rank {
    /// This process's rank, under torchrun, Open MPI, MVAPICH2, MPICH, PMI, PALS, Flux or Slurm.
    /// With no launcher there is none.
    ///
    /// # Errors
    /// `InvalidArgument`, naming the variable and its value, if one is malformed.
    #[track_caller]
    pub fn from_env() -> Result<Option<Self>> {
        Self::from_variables(|name| std::env::var_os(name))
    }

    /// As [`from_env`](Self::from_env), with the variables that `lookup` gives.
    ///
    /// # Errors
    /// As for [`from_env`](Self::from_env).
    #[track_caller]
    pub fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Option<Self>> {
        match Self::read(&lookup) {
            Ok(rank) => Ok(rank),
            Err(status) => Err(Error::from_status(status, "Rank::from_env")),
        }
    }
}
