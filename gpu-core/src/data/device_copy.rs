//! The trait of values that cross to a device as their bytes.

use gpu_source::{Layout, Shape};

use crate::backend::DevicePtr;

/// A value that a kernel takes by copy: an argument, or the contents of a symbol.
///
/// It may hold padding, `bool`, enums and [`Ptr`](crate::Ptr). The items of a buffer must also be
/// [`Pod`](crate::Pod), which allows none of those. Implement it with `#[derive(DeviceCopy)]`. A
/// wrapper of another crate's type gives the layout of plain data with the same bytes:
///
/// ```
/// # use gpu_core::{DeviceCopy, Layout};
/// # #[derive(Clone, Copy)] #[repr(C)] struct Complex64 { re: f64, im: f64 }
/// #[derive(Clone, Copy)]
/// #[repr(transparent)]
/// struct Amplitude(Complex64);
///
/// // SAFETY: a `Complex64` is two `f64`.
/// unsafe impl DeviceCopy for Amplitude {
///     fn layout() -> Layout {
///         <[f64; 2]>::layout()
///     }
/// }
/// assert_eq!(Amplitude::layout().size, size_of::<Amplitude>());
/// ```
///
/// # Safety
/// The type holds no references and owns nothing, and [`layout`](Self::layout) gives its true size,
/// alignment and fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a device",
    note = "a `#[repr(C)]` struct of plain data can `#[derive(DeviceCopy)]`; its pointers are `Ptr<T>`"
)]
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    /// How the value lies in memory, to be compared with what the kernel's compiler chose.
    fn layout() -> Layout;
}

/// The layout of a type whose size and alignment are those of `T`.
pub fn layout_of<T>(name: impl Into<String>, shape: Shape) -> Layout {
    Layout::new(name, size_of::<T>(), align_of::<T>(), shape)
}

macro_rules! scalars {
    ($($shape:ident: $($scalar:ty),*;)*) => {$($(
        // SAFETY: a scalar is nothing but its bytes, and the compiler gives its size and alignment.
        unsafe impl DeviceCopy for $scalar {
            fn layout() -> Layout {
                layout_of::<Self>(stringify!($scalar), Shape::$shape)
            }
        }
    )*)*};
}

scalars! {
    Bool: bool;
    Signed: i8, i16, i32, i64, i128, isize;
    Unsigned: u8, u16, u32, u64, u128, usize;
    Float: f32, f64;
}

// SAFETY: an array is its items and nothing else.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    fn layout() -> Layout {
        let item = T::layout();
        layout_of::<Self>(format!("[{}; {N}]", item.name), Shape::Array(Box::new(item)))
    }
}

// SAFETY: it is a transparent address that owns nothing.
unsafe impl DeviceCopy for DevicePtr {
    fn layout() -> Layout {
        layout_of::<Self>("DevicePtr", Shape::Pointer { item: None, mutable: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_describes_its_items() {
        let layout = <[[u16; 3]; 2]>::layout();
        assert_eq!((layout.name.as_str(), layout.size, layout.align), ("[[u16; 3]; 2]", 12, 2));
        assert_eq!(layout.shape, Shape::Array(Box::new(<[u16; 3]>::layout())));
    }
}
