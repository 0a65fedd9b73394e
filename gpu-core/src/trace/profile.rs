//! Time on the device, added up by kernel.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use super::entry::{Entry, Subject};
use crate::units::Bytes;

/// Where the devices' time went while a [`Recorder`](crate::Recorder) was on. It prints as a table.
///
/// Streams run side by side, so the times may add up to more than the time that passed.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    kernels: HashMap<&'static str, ProfileRow>,
    transfers: HashMap<&'static str, ProfileRow>,
    untimed: u64,
}

/// All the launches of one kernel, or all the transfers of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The kernel's name, or the kind of transfer, such as `copy to device` or `fill`.
    pub name: String,
    /// How often it ran, in graphs too.
    pub calls: u64,
    /// The time of all those runs.
    pub total: Duration,
    /// The shortest run.
    pub shortest: Duration,
    /// The longest run.
    pub longest: Duration,
    /// The bytes that were moved; none for kernels and for calls on raw pointers.
    pub bytes: Option<usize>,
}

impl ProfileRow {
    /// The time of an average run.
    pub fn mean(&self) -> Duration {
        self.total.div_f64(self.calls.max(1) as f64)
    }
}

impl Profile {
    /// A row for each kernel, the one with the most time first.
    pub fn kernels(&self) -> Vec<&ProfileRow> {
        by_time(&self.kernels)
    }

    /// A row for each kind of copy, fill and prefetch, the one with the most time first.
    pub fn transfers(&self) -> Vec<&ProfileRow> {
        by_time(&self.transfers)
    }

    /// The row of the kernel with this name, if it ran.
    pub fn kernel(&self, name: &str) -> Option<&ProfileRow> {
        self.kernels.get(name)
    }

    /// How many operations are in no row, because the device could not say how long they took.
    pub fn untimed(&self) -> u64 {
        self.untimed
    }

    pub(crate) fn count(&mut self, entry: &Entry) {
        let Subject::Work(activity, _) = entry.subject else {
            self.untimed += u64::from(matches!(entry.subject, Subject::Untimed(_)));
            return;
        };
        let time = Duration::from_nanos(entry.duration.unsigned_abs());
        let rows = if activity.shape().is_some() { &mut self.kernels } else { &mut self.transfers };
        let row = rows.entry(activity.name()).or_insert_with(|| ProfileRow {
            name: activity.name().to_owned(),
            calls: 0,
            total: Duration::ZERO,
            shortest: time,
            longest: time,
            bytes: None,
        });
        row.calls += 1;
        row.total += time;
        row.shortest = row.shortest.min(time);
        row.longest = row.longest.max(time);
        row.bytes = activity.bytes().map(|bytes| bytes.saturating_add(row.bytes.unwrap_or(0)));
    }
}

fn by_time<'a>(rows: &'a HashMap<&'static str, ProfileRow>) -> Vec<&'a ProfileRow> {
    let mut rows: Vec<_> = rows.values().collect();
    gpu_source::sort::by_key(&mut rows, |row| (Reverse(row.total), row.name.as_str()));
    rows
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [self.kernels(), self.transfers()].concat();
        let all = rows.iter().map(|row| row.total).sum::<Duration>().max(Duration::from_nanos(1));
        write!(f, "{:>6} {:>9}", "share", "calls")?;
        for heading in ["total", "mean", "shortest", "longest"] {
            write!(f, " {heading:>9}")?;
        }
        f.write_str("  name")?;
        for row in rows {
            write!(f, "\n{:>5.1}% {:>9}", 100.0 * row.total.div_duration_f64(all), row.calls)?;
            for time in [row.total, row.mean(), row.shortest, row.longest] {
                write!(f, " {time:>9.1?}")?;
            }
            write!(f, "  {}", row.name)?;
            if let Some(bytes) = row.bytes {
                write!(f, " ({})", Bytes(bytes))?;
            }
        }
        match self.untimed {
            0 => Ok(()),
            count => write!(f, "\nnot timed: {count}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::Location;

    use super::*;
    use crate::state::Step;
    use crate::trace::entry::{Activity, Link, Track};

    #[test]
    fn adds_up_each_name_and_puts_kernels_first() {
        let shape = Some(([1; 3], [1; 3]));
        let kernel = |name| {
            Activity::Step(Step { name, location: Location::caller(), shape, announces: true })
        };
        let work = |activity| Subject::Work(activity, Link::new());
        let mut profile = Profile::default();
        for (subject, duration) in [
            (work(kernel("fill")), 500_000),
            (work(kernel("flux")), 1_000_000),
            (work(kernel("flux")), 500_000),
            (work(Activity::Transfer("fill", 1024)), 4_000_000),
            (work(Activity::Transfer("fill", 2048)), 4_000_000),
            (Subject::Call(kernel("flux"), Link::new()), 9_000),
            (Subject::Untimed(kernel("flux")), 0),
        ] {
            profile
                .count(&Entry { duration, ..Entry::now(subject, Track::of_this_thread(), None) });
        }
        let table = [
            " share     calls     total      mean  shortest   longest  name",
            " 15.0%         2     1.5ms   750.0µs   500.0µs     1.0ms  flux",
            "  5.0%         1   500.0µs   500.0µs   500.0µs   500.0µs  fill",
            " 80.0%         2     8.0ms     4.0ms     4.0ms     4.0ms  fill (3.0 KiB)",
            "not timed: 1",
        ];
        assert_eq!(profile.to_string(), table.join("\n"));
    }
}
