//! Procedural macros for anygpu.

// The examples are in files, which the `anygpu` crate runs as its own tests. To run them here,
// Cargo would build all of anygpu a second time, as a dependency of a procedural macro.

mod backend;
mod derive;
mod device;
mod kernels;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, ExprMethodCall, ItemTrait, parse_macro_input};

/// Lets a `#[repr(C)]` struct, or an enum with an integer `repr` and no fields, be a kernel's
/// argument or the contents of a symbol.
///
#[cfg_attr(not(doctest), doc = include_str!("derive_example.md"))]
///
/// A type that is not generic also gets `CppType`, and an enum `TemplateValue`.
///
/// | `#[device_copy(..)]` | Effect |
/// |---|---|
/// | `pod` | Also implements `Pod` and `Zeroable`, which a buffer's items need. Padding is a compile error. |
/// | `name = "flow::Cell"` | The type's name in C++, where that is not its name in Rust. |
/// | `crate = path` | Where `anygpu` is, where that is not `::anygpu`. |
#[proc_macro_derive(DeviceCopy, attributes(device_copy))]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive::expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// The body of `kernels!`, which passes the path of `gpu-core` before the user's arguments.
#[proc_macro]
pub fn expand_kernels(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as kernels::Input);
    kernels::expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// The body of `launch!`.
#[proc_macro]
pub fn expand_launch(input: TokenStream) -> TokenStream {
    kernels::lengths_first(parse_macro_input!(input as ExprMethodCall)).into()
}

/// Makes a function, a struct, an enum, a trait or an `impl` usable in kernels. It stays ordinary
/// Rust too, which the host and unit tests can call.
///
#[cfg_attr(not(doctest), doc = include_str!("device/example.md"))]
///
/// Put it above any `#[derive]`, so that it sees which comparisons are derived. The manual's page
/// `docs/rust-kernels.md` lists what device code may do.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    device::attribute(arguments.into(), item.into()).into()
}

/// The body of `kernel!`, which passes the path of its crate before the user's closure.
#[proc_macro]
pub fn expand_kernel(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as device::KernelInput);
    device::kernel(input).into()
}

/// Turns a trait's signatures into the twins of methods of the standard library. Each calls the C++
/// function with its own name and an underscore, in the namespace and the header that are given.
#[proc_macro_attribute]
pub fn intrinsics(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let home = parse_macro_input!(arguments as device::IntrinsicHome);
    device::intrinsics(&home, parse_macro_input!(item as ItemTrait)).into()
}

/// Generates the `device_*` functions, and the core's own plumbing, from the back-end trait.
///
/// `#[device(name)]` on a method makes a `#[track_caller]` function of that name, in which `&self`
/// becomes `&Device<B>`, a stream handle `&Stream<B>`, and a status an `Error`. `waits` has it wait
/// for the device first, and `via = path` routes it through a function that adds policy.
#[proc_macro_attribute]
pub fn backend(_: TokenStream, item: TokenStream) -> TokenStream {
    let definition = parse_macro_input!(item as ItemTrait);
    backend::expand(definition).unwrap_or_else(Error::into_compile_error).into()
}
