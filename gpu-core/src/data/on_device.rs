//! How Rust kernels see the vector types and [`Ptr`].

use gpu_translate::describe::{DeviceType, Extent, Operator, Structural, Value, op};
use gpu_translate::types::{Constant, Record, Type};

use super::Ptr;
use crate::backend::DevicePtr;

/// Makes a vector type plain data for Rust kernels, with its `new` and its `==`.
macro_rules! vector_on_device {
    ($name:ident, $item:ty, $($field:ident),*) => {
        gpu_translate::plain_struct!(unsafe [] $name as stringify!($name); $($field: $item),*);

        const _: () = {
            use gpu_translate::describe::{Body, Definition, Describe, DeviceType, Foreign, Header};

            impl $name {
                #[doc(hidden)]
                pub fn new_on_device($($field: $item),*) -> (Self, impl Describe) {
                    (Self::new($($field),*), || {
                        let count = size_of::<Self>() / size_of::<$item>();
                        let parameters = vec![<$item>::anygpu_type(); count];
                        let (name, header) = ("rs::standard::from_fields", Some(Header::DATA));
                        let body = Body::Foreign(Foreign { name, header, takes_call: true });
                        // SAFETY: the C++ puts the arguments into the fields, as `new` does.
                        unsafe { Definition::new(parameters, Self::anygpu_type(), body) }
                    })
                }
            }
        };
    };
}
pub(super) use vector_on_device;

// SAFETY: it is one address. On a device that is a plain number, so that it is packed as one, and so
// that a struct may point to its own type.
unsafe impl<T> DeviceType for Ptr<T> {
    fn anygpu_type() -> Type {
        Record::plain("Ptr", 1, vec![("address", usize::anygpu_type())])
    }

    fn anygpu_constant(value: &Self) -> Constant {
        Constant::Variant(0, vec![usize::anygpu_constant(&value.as_device_ptr().address())])
    }
}

// SAFETY: it is a transparent address.
unsafe impl<T: 'static> Value for Ptr<T> {
    const ANYGPU_EXTENT: Extent = usize::ANYGPU_EXTENT;

    #[inline]
    fn anygpu_pack(value: &Self, bytes: &mut [u8]) {
        usize::anygpu_pack(&value.as_device_ptr().address(), bytes);
    }

    #[inline]
    fn anygpu_unpack(bytes: &[u8]) -> Self {
        Self::from_device_ptr(DevicePtr::from_address(usize::anygpu_unpack(bytes)))
    }
}

// SAFETY: two of them are equal if their addresses are.
unsafe impl<T> Structural<op::PartialEq> for Ptr<T> {}
// SAFETY: the lowering compares the one field, which is the address.
unsafe impl<T> Operator<op::PartialEq> for Ptr<T> {}
