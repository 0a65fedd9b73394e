//! Times other shapes of the u32 and u64 kernels beside CUB. Each line of the input is one variant:
//!
//! ```text
//! exclusive_sum u32 threads=128 per_thread=15 prefetch=4000000
//! ```
//!
//! For `tune-keyed`, a line has a part of the names of some cases, a length, and settings:
//!
//! ```text
//! 256 bins: len=67108864 threads=512 copy_bytes=8192
//! ```

use anygpu::algo::tuning::Tuning;
use anygpu::prelude::*;

use crate::cub::{Cub, KeyedWork, Work};
use crate::keyed::Case;
use crate::support::Result;
use crate::work::{Arrays, Item};

struct Variant {
    line: String,
    work: Work,
    is_wide: bool,
    tuning: Tuning,
}

impl Variant {
    fn parse(line: String) -> Result<Self> {
        let mut words = line.split_whitespace();
        let name = words.next();
        let work = Work::ALL.into_iter().find(|work| Some(work.name()) == name);
        let (Some(work), Some(item @ ("u32" | "u64"))) = (work, words.next()) else {
            return Err(format!("{line:?} does not start with a primitive and u32 or u64").into());
        };
        let (is_wide, mut tuning) = (item == "u64", Tuning::NVIDIA);
        for word in words {
            // A variant's one tile serves every length.
            tuning.long_sort_from = usize::MAX;
            let (name, value) = setting(word)?;
            *field(&mut tuning, work, is_wide, name)? = value;
        }
        Ok(Self { line, work, is_wide, tuning })
    }

    fn apply(&self, device: &Device<Cuda>) -> Result {
        // SAFETY: whoever tunes keeps to the limits in `Tuning`'s documentation.
        unsafe { self.tuning.apply(device) }.map_err(Into::into)
    }
}

fn field<'a>(
    tuning: &'a mut Tuning,
    work: Work,
    is_wide: bool,
    name: &str,
) -> Result<&'a mut usize> {
    let sort = &mut tuning.sort[if is_wide { 1 } else { 0 } + usize::from(work == Work::SortByKey)];
    let (tile, blocks) = match work {
        Work::Sum => (&mut tuning.reduce, &mut tuning.reduce_blocks),
        Work::ExclusiveSum => (&mut tuning.scan, &mut tuning.reduce_blocks),
        Work::SelectIf | Work::SelectFlagged => (&mut tuning.select, &mut tuning.reduce_blocks),
        Work::Sort | Work::SortByKey => (&mut sort.tile, &mut sort.resident_blocks),
    };
    let is_sort = matches!(work, Work::Sort | Work::SortByKey);
    Ok(match name {
        "threads" => &mut tile.threads,
        "per_thread" => &mut tile.per_thread,
        "blocks" => blocks,
        "backoff" => &mut tuning.backoff_nanoseconds,
        "window" if is_sort => &mut tuning.sort_window,
        "window" => &mut tuning.scan_window,
        "prefetch" => &mut tuning.prefetch_bytes,
        _ => return Err(format!("there is no setting {name:?}").into()),
    })
}

pub fn run() -> Result {
    let variants: Vec<_> =
        std::io::stdin().lines().map(|line| Variant::parse(line?)).collect::<Result<_>>()?;
    let (device, cub) = (Device::open(0)?, Cub::load()?);
    measure::<u32>(
        &device,
        &cub,
        &variants.iter().filter(|variant| !variant.is_wide).collect::<Vec<_>>(),
    )?;
    measure::<u64>(
        &device,
        &cub,
        &variants.iter().filter(|variant| variant.is_wide).collect::<Vec<_>>(),
    )
}

pub fn run_keyed() -> Result {
    let (device, cub) = (Device::open(0)?, Cub::load()?);
    for line in std::io::stdin().lines() {
        let line = line?;
        let (wanted, settings) = line.split_once(':').ok_or(format!("{line:?} has no colon"))?;
        let mut cells = String::new();
        for case in Case::all().into_iter().filter(|case| case.name().contains(wanted)) {
            let (mut tuning, mut len) = (Tuning::NVIDIA, 1 << 26);
            for word in settings.split_whitespace() {
                let (name, value) = setting(word)?;
                *if name == "len" { &mut len } else { keyed_field(&mut tuning, case, name)? } =
                    value;
            }
            // SAFETY: whoever tunes keeps to the limits in `Tuning`'s documentation.
            unsafe { tuning.apply(&device)? };
            let [ours, theirs] = case.compare(device.stream(), &cub, len)?;
            cells +=
                &format!("{:.0} µs {:.2} | ", 1e6 * ours.seconds, theirs.seconds / ours.seconds);
        }
        println!("{cells}{line}");
    }
    Ok(())
}

fn keyed_field<'a>(tuning: &'a mut Tuning, case: Case, name: &str) -> Result<&'a mut usize> {
    let tile = match case {
        Case::Bins(..) => &mut tuning.histogram,
        Case::Runs(work, _) => &mut tuning.runs[usize::from(work == KeyedWork::SumByKey64)],
    };
    Ok(match name {
        "threads" => &mut tile.threads,
        "per_thread" => &mut tile.per_thread,
        "blocks" => &mut tuning.histogram_blocks,
        "copy_bytes" => &mut tuning.histogram_copy_bytes,
        "backoff" => &mut tuning.backoff_nanoseconds,
        "rows" => &mut tuning.histogram_rows,
        "prefetch" => &mut tuning.prefetch_bytes,
        _ => return Err(format!("there is no setting {name:?}").into()),
    })
}

fn setting(word: &str) -> Result<(&str, usize)> {
    let (name, value) = word.split_once('=').ok_or(format!("{word:?} is not name=value"))?;
    Ok((name, value.parse()?))
}

fn measure<T: Item>(device: &Device<Cuda>, cub: &Cub, variants: &[&Variant]) -> Result {
    use rayon::prelude::*;
    // This fills the kernel cache on all cores. A tuning is a device's, so each gets its own.
    variants.par_iter().try_for_each(|variant| {
        let own = Device::new(Cuda::open(0).map_err(|status| status.to_string())?)?;
        variant.apply(&own)?;
        Arrays::<T>::new(own.stream(), 2)?.warm(variant.work)
    })?;
    let sizes = crate::POWERS.iter().map(|power| Arrays::<T>::new(device.stream(), 1 << power));
    let mut sizes = sizes.collect::<Result<Vec<_>>>()?;
    for variant in variants {
        variant.apply(device)?;
        for arrays in &mut sizes {
            let [ours, theirs] = arrays.compare(variant.work, cub)?;
            print!("{:.3} ", theirs.seconds / ours.seconds);
        }
        println!("{}", variant.line);
    }
    Ok(())
}
