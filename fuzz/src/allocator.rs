//! Makes a huge allocation a failure. libFuzzer's own limit on one needs a sanitizer.

use std::alloc::{GlobalAlloc, Layout, System};

/// Eight times the largest source, and far more than any other input could justify.
const MOST_BYTES: usize = 128 << 20;

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

// SAFETY: every block comes from `System` and goes back to it, and any request may be refused.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` took the block from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}
