//! The arguments of a kernel template, chosen at run time.

use std::fmt;

use super::CppType;

/// One argument of a kernel template: a type, an integer, a `bool` or an enum's value.
///
/// It displays as its C++ text.
///
/// ```
/// # use gpu_core::TemplateArg;
/// let arguments = [TemplateArg::of::<f32>(), 16.into(), true.into()];
/// assert_eq!(arguments.map(|argument| argument.to_string()), ["float", "16", "true"]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TemplateArg(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Type(&'static str),
    Integer(Integer),
    Bool(bool),
    Enum(&'static str, Integer),
}

/// Any value of an `i64` or a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Integer(i128);

impl TemplateArg {
    /// The C++ twin of the type `T`.
    #[inline]
    pub const fn of<T: CppType>() -> Self {
        Self(Kind::Type(T::CPP_NAME))
    }

    /// The value with this discriminant of the C++ twin of the enum `E`.
    #[doc(hidden)]
    #[inline]
    pub const fn enumerator<E: CppType>(discriminant: i128) -> Self {
        Self(Kind::Enum(E::CPP_NAME, Integer(discriminant)))
    }

    /// The same number as a value of the C++ enum `name`, which `kernels!` read from the source.
    #[doc(hidden)]
    #[inline]
    pub const fn in_enum(self, name: &'static str) -> Self {
        match self.0 {
            Kind::Integer(value) | Kind::Enum(_, value) => Self(Kind::Enum(name, value)),
            Kind::Type(_) | Kind::Bool(_) => self,
        }
    }
}

impl fmt::Display for TemplateArg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Kind::Type(name) => f.write_str(name),
            Kind::Integer(value) => write!(f, "{value}"),
            Kind::Bool(value) => write!(f, "{value}"),
            Kind::Enum(name, value) => write!(f, "static_cast<{name}>({value})"),
        }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A C++ literal has no sign, and without a suffix it must fit a `long long`.
        match self.0 {
            value if value == i128::from(i64::MIN) => write!(f, "({} - 1)", value + 1),
            value if value > i128::from(i64::MAX) => write!(f, "{value}ull"),
            value => write!(f, "{value}"),
        }
    }
}

/// A value that can be the argument of a kernel template: an integer, a `bool`, or an enum that
/// derives `DeviceCopy`.
pub trait TemplateValue: Copy {
    /// The value as a template argument.
    fn template_arg(self) -> TemplateArg;
}

impl<T: TemplateValue> From<T> for TemplateArg {
    #[inline]
    fn from(value: T) -> Self {
        value.template_arg()
    }
}

impl TemplateValue for bool {
    #[inline]
    fn template_arg(self) -> TemplateArg {
        TemplateArg(Kind::Bool(self))
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl TemplateValue for $integer {
            #[inline]
            fn template_arg(self) -> TemplateArg {
                TemplateArg(Kind::Integer(Integer(self as i128)))
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extreme_integers_are_valid_cpp() {
        assert_eq!(TemplateArg::from(i64::MIN).to_string(), "(-9223372036854775807 - 1)");
        assert_eq!(TemplateArg::from(u64::MAX).to_string(), "18446744073709551615ull");
    }

    #[test]
    fn equal_numbers_name_one_instance_whatever_their_rust_type() {
        assert_eq!(TemplateArg::from(4u8), TemplateArg::from(4i64));
    }
}
