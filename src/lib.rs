//! A vendor-neutral GPU layer.
