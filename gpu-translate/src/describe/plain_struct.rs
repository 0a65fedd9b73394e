//! Describes a struct that cannot have `#[device]`, such as another crate's.

/// Makes a struct plain data for Rust kernels, with its fields and its `==`.
///
/// # Safety
/// The struct is laid out as a `#[repr(C)]` one with these fields, which hold only numbers, and its
/// `==` compares them all.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_struct {
    (unsafe [$($generics:tt)*] $type:ty as $name:expr; $($field:ident: $item:ty),*) => {
        const _: () = {
            use $crate::describe::{DeviceType, Extent, Fields, Operator, Structural, Value, op};
            use $crate::types::{Constant, Record, Type};

            // SAFETY: these are its fields, in their order.
            unsafe impl<$($generics)*> DeviceType for $type {
                #[inline]
                fn anygpu_type() -> Type {
                    let fields = vec![$((stringify!($field), <$item>::anygpu_type())),*];
                    Record::plain($name, align_of::<Self>(), fields)
                }

                #[inline]
                fn anygpu_constant(value: &Self) -> Constant {
                    Constant::Variant(0, vec![$(<$item>::anygpu_constant(&value.$field)),*])
                }
            }

            // SAFETY: it is laid out as C would lay out these fields.
            unsafe impl<$($generics)*> Value for $type {
                const ANYGPU_EXTENT: Extent =
                    Extent::of_fields::<Self>(&[$(<$item>::ANYGPU_EXTENT),*], align_of::<Self>(), true);

                #[inline]
                fn anygpu_pack(value: &Self, bytes: &mut [u8]) {
                    let mut fields = Fields::default();
                    $(fields.put(&value.$field, bytes);)*
                }

                #[inline]
                fn anygpu_unpack(bytes: &[u8]) -> Self {
                    let bytes = &bytes[..size_of::<Self>()];
                    // SAFETY: the bytes are enough, and any bytes are valid numbers.
                    unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() }
                }
            }

            // SAFETY: it compares its fields, which are numbers or are built of them.
            unsafe impl<$($generics)*> Structural<op::PartialEq> for $type {}
            // SAFETY: the lowering compares field by field, as the type does.
            unsafe impl<$($generics)*> Operator<op::PartialEq> for $type {}
        };
    };
}
