//! One value of each type, kept by a stream or a device for the libraries that use it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::Result;
use crate::lock::Lock;

type Local = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub(crate) struct Locals {
    /// Boxed, so that `last_borrowed` can point to one.
    #[allow(clippy::vec_box, clippy::redundant_allocation)]
    values: Lock<Vec<Box<Local>>>,
    last_borrowed: AtomicPtr<Local>,
}

impl Locals {
    /// `create` runs with no lock held. If two threads race, both get the first one's value.
    pub fn get_or_create<T: Send + Sync + 'static>(
        &self,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let find = |values: &[Box<Local>]| {
            Local::clone(values.iter().find(|value| value.is::<T>())?).downcast().ok()
        };
        if let Some(value) = find(&self.values.lock()) {
            return Ok(value);
        }
        let created = Arc::new(create()?);
        let mut values = self.values.lock();
        Ok(find(&values).unwrap_or_else(|| {
            values.push(Box::new(Arc::clone(&created) as Local));
            Arc::clone(&created)
        }))
    }

    /// As [`get_or_create`](Self::get_or_create). Asked for the same type again, it takes no lock.
    ///
    /// # Safety
    /// The result is not used after a `clear`.
    #[inline]
    pub unsafe fn borrow<T: Send + Sync + 'static>(
        &self,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        // SAFETY: the pointer is null or to one of `values`, which stay until a `clear`.
        let last = || unsafe { self.last_borrowed.load(Ordering::Acquire).as_ref() };
        if let Some(value) = last().and_then(|value| value.downcast_ref()) {
            return Ok(value);
        }
        let value = self.get_or_create(create)?;
        if let Some(kept) = self.values.lock().iter().find(|kept| kept.is::<T>()) {
            self.last_borrowed.store(std::ptr::from_ref(&**kept).cast_mut(), Ordering::Release);
        }
        // SAFETY: `values` has a share in it until a `clear`.
        Ok(unsafe { &*Arc::as_ptr(&value) })
    }

    /// Keeps the values from ever dropping.
    pub fn leak(&mut self) {
        std::mem::forget(std::mem::take(self.values.get_mut()));
    }

    pub fn clear(&self) {
        self.last_borrowed.store(std::ptr::null_mut(), Ordering::Release);
        let values = std::mem::take(&mut *self.values.lock());
        drop(values);
    }
}
