//! Both vendor back ends against real compilers, and against libraries that are broken.

mod compilers;
