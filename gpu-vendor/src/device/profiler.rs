//! Marks and ranges for a vendor's profiler.

use std::ffi::{c_char, c_int};

use gpu_core::backend::{Annotation, Outcome};

use crate::load::{Library, LibraryReport, Search};

crate::function_table! {
    /// The functions of a vendor's annotation library.
    pub struct ProfilerCalls named by ProfilerNames {
        fn mark(text: *const c_char) -> ();
        fn push(text: *const c_char) -> c_int;
        fn pop() -> c_int;
    }
}

/// A vendor's annotation library.
#[derive(Debug)]
pub struct Profiler {
    library: Library,
    calls: ProfilerCalls,
}

impl Profiler {
    /// Finds and loads the library.
    ///
    /// # Safety
    /// The library's constructors are sound to run, and `names` are of functions with the
    /// signatures that this type calls.
    ///
    /// # Errors
    /// It is absent or broken.
    pub unsafe fn load(search: &Search, names: &ProfilerNames) -> Outcome<Self> {
        // SAFETY: passed on to the caller.
        let library = unsafe { search.open()? };
        Ok(Self { calls: ProfilerCalls::load(&library, names)?, library })
    }

    /// Reports what [`load`](Self::load) made of `search`.
    pub fn report(loaded: &Outcome<Self>, search: Search) -> LibraryReport {
        let loaded = loaded.as_ref().map_err(Clone::clone);
        search.report(loaded.map(|profiler| (profiler.library.path(), None)))
    }

    /// Passes a note on.
    pub fn annotate(&self, note: Annotation<'_>) {
        // SAFETY: the texts end in a NUL. The results are only the depth of nesting.
        unsafe {
            match note {
                Annotation::Mark(text) => self.calls.mark(text.as_ptr()),
                Annotation::Push(text) => _ = self.calls.push(text.as_ptr()),
                Annotation::Pop => _ = self.calls.pop(),
                _ => {}
            }
        }
    }
}
