//! `ANYGPU_NAN`: a float that is a NaN after a launch, and was none before it.

use std::sync::atomic::Ordering;

use super::{Reader, Round, finding};
use crate::Result;
use crate::backend::{FaultDetail, Status};
use crate::state::{FloatArray, Spot};

impl Round {
    fn arrays(&self, is_written: bool) -> impl Iterator<Item = &FloatArray> {
        self.watch.arrays.iter().filter(move |array| array.is_written == is_written)
    }

    pub(super) fn note_old_nans(&self, reader: Reader<'_>) -> Result<()> {
        // Once the source of some NaNs is named, the launches that only spread them are no news.
        if self.state.has_named_an_origin.load(Ordering::Relaxed)
            && any_flagged(reader, self.watch.arrays.iter())?
        {
            return Ok(());
        }
        let before = self.arrays(true).map(|array| reader.flagged(array)).collect::<Result<_>>()?;
        *self.before.lock() = Some(before);
        Ok(())
    }

    pub(super) fn find_new_nan(&self, reader: Reader<'_>) -> Result<Option<Status>> {
        let before = self.before.lock().take().unwrap_or_default();
        for (array, before) in self.arrays(true).zip(before) {
            if let Some(spot) = array.floats.first_new(&before, &*reader.flagged(array)?) {
                return self.describe_nan(reader, array, &spot).map(Some);
            }
        }
        Ok(None)
    }

    fn describe_nan(&self, reader: Reader<'_>, array: &FloatArray, spot: &Spot) -> Result<Status> {
        let Spot { item, path, .. } = spot;
        let place = match &array.name {
            Some(name) => format!("`{name}[{item}]{path}`"),
            None if path.is_empty() => format!("item {item}"),
            None => format!("`{path}` of item {item}"),
        };
        let value = if spot.is_nan { "NaN" } else { "infinity" };
        let mut message = format!(
            "new {value}: written to {place} by launch number {} of the kernel",
            self.number
        );
        if any_flagged(reader, self.arrays(false))? {
            message += " (one of its inputs already held such a value)";
        } else {
            self.state.has_named_an_origin.store(true, Ordering::Relaxed);
        }
        let address = Some(array.ptr.byte_add(spot.offset));
        Ok(finding(message, FaultDetail { address, ..self.detail() }))
    }
}

fn any_flagged<'a>(
    reader: Reader<'_>,
    mut arrays: impl Iterator<Item = &'a FloatArray>,
) -> Result<bool> {
    arrays.try_fold(false, |found, array| Ok(found || reader.has_flagged(array)?))
}
