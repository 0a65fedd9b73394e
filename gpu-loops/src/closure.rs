//! What `kernel!` makes: a closure's code, and its borrows of what it captures.

use std::fmt;
use std::marker::PhantomData;

use gpu_translate::describe::probe::{conjure, never};
use gpu_translate::describe::{Body, Definition, Describe, DeviceType, Extent, Value};
use gpu_translate::types::{Constant, Type};

use crate::launch::Arguments;

/// A closure from [`kernel!`](crate::kernel), which takes an `A` and returns an `R` on a device.
///
/// `K` is its code and its captures. A function that takes a kernel from its caller is generic over
/// `K:` [`ClosureCode`].
pub struct Closure<A, R, K> {
    code: K,
    signature: PhantomData<fn(A) -> R>,
}

/// The code and the captures of a [`Closure`]. It cannot be implemented outside anygpu.
pub trait ClosureCode: Copy {
    #[doc(hidden)]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>);

    /// Adds the type of a reference to each capture.
    #[doc(hidden)]
    fn capture_types(types: &mut Vec<Type>);

    /// # Safety
    /// The body is given to no closure but this one.
    #[doc(hidden)]
    unsafe fn body() -> KernelBody;

    /// The path of the function that holds the closure.
    #[doc(hidden)]
    fn path() -> &'static str;
}

#[doc(hidden)]
#[derive(Debug)]
pub struct KernelBody {
    body: Body,
    line: u32,
}

impl KernelBody {
    /// # Safety
    /// `body` is the tree of the closure that goes with it.
    pub unsafe fn new(body: Body, line: u32) -> Self {
        Self { body, line }
    }
}

/// The one implementation of [`ClosureCode`]. `D` is the closure that gives the body.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Written<C, D>(C, PhantomData<D>);

impl<C: Captures, D: Fn() -> KernelBody + Copy> ClosureCode for Written<C, D> {
    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.pack(arguments);
    }

    fn capture_types(types: &mut Vec<Type>) {
        C::types(types);
    }

    unsafe fn body() -> KernelBody {
        conjure::<_, D>()()
    }

    fn path() -> &'static str {
        std::any::type_name::<D>()
    }
}

/// The three closures are only there to be checked. Those that are function pointers cannot capture,
/// so a name that the macro has missed is an error.
#[doc(hidden)]
#[inline]
pub fn closure<A, R, C: Captures, D: Fn() -> KernelBody + Copy>(
    signature: PhantomData<fn(A) -> R>,
    captures: C,
    _native: fn(C::Seen, A) -> R,
    _checked: fn(C::Seen, A) -> R,
    _probed: impl FnOnce(C::Seen, A) -> R,
    _describer: D,
) -> Closure<A, R, Written<C, D>> {
    Closure { code: Written(captures, PhantomData), signature }
}

type Unwritten = Written<(), fn() -> KernelBody>;

/// Stands for a kernel that did not compile.
#[doc(hidden)]
pub fn unfinished<A, R>(
    _: PhantomData<fn(A) -> R>,
    _: impl FnOnce(A) -> R,
) -> Closure<A, R, Unwritten> {
    never()
}

impl<A, R, K: ClosureCode> Closure<A, R, K> {
    #[inline]
    pub(crate) fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.code.pack(arguments);
    }

    /// The kernel's name in reports and profiles, such as `step_line_42`.
    pub(crate) fn name() -> String {
        let mut depth = 0usize;
        let outside_generics = K::path()
            .replace("->", "")
            .chars()
            .filter(|&character| {
                depth += usize::from(character == '<');
                let is_outside = depth == 0;
                depth -= usize::from(character == '>');
                is_outside
            })
            .collect::<String>();
        let function =
            outside_generics.rsplit("::").find(|name| !name.starts_with('{')).unwrap_or_default();
        let function = function.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        // SAFETY: only its line is kept.
        format!("{function}_line_{}", unsafe { K::body() }.line)
    }
}

/// A closure, as device code sees it.
pub trait Callable<A>: Copy {
    type Output: DeviceType;

    fn call(self, _: A) -> Self::Output {
        never()
    }

    fn call_on_device(self, item: A) -> (Self::Output, impl Describe);
}

impl<A: DeviceType, R: DeviceType, K: ClosureCode> Callable<A> for Closure<A, R, K> {
    type Output = R;

    fn call_on_device(self, _: A) -> (R, impl Describe) {
        (never(), || {
            let parameters = vec![Self::anygpu_type(), A::anygpu_type()];
            // SAFETY: `closure` had rustc check the body with these types.
            unsafe { Definition::new(parameters, R::anygpu_type(), K::body().body) }
        })
    }
}

// SAFETY: on a device a closure is references to its captures, which is how it packs itself. It is
// never a constant unless it has none.
#[doc(hidden)]
unsafe impl<A, R, K: ClosureCode> DeviceType for Closure<A, R, K> {
    fn anygpu_type() -> Type {
        let mut types = Vec::new();
        K::capture_types(&mut types);
        Type::tuple(types)
    }

    fn anygpu_constant(_: &Self) -> Constant {
        Constant::Items(Vec::new())
    }
}

// SAFETY: with no captures it is an empty tuple.
#[doc(hidden)]
unsafe impl<A: 'static, R: 'static, D: Fn() -> KernelBody + Copy + 'static> Value
    for Closure<A, R, Written<(), D>>
{
    const ANYGPU_EXTENT: Extent = <()>::ANYGPU_EXTENT;

    fn anygpu_pack(_: &Self, _: &mut [u8]) {}

    fn anygpu_unpack(_: &[u8]) -> Self {
        Self { code: Written((), PhantomData), signature: PhantomData }
    }
}

impl<A, R, K: Copy> Clone for Closure<A, R, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R, K: Copy> Copy for Closure<A, R, K> {}

impl<A, R, K: ClosureCode> fmt::Debug for Closure<A, R, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Closure({})", Self::name())
    }
}

/// Something that a kernel can read. `Kind` only keeps the `impl`s apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture `{Self}`",
    label = "this lives on the host",
    note = "a kernel captures plain `Copy` values, and buffers, grids or scalars to read",
    note = "upload a collection, copy the value out of a reference, put `#[device]` on a type of your \
            own, or wrap a function in a closure"
)]
pub trait Capture<Kind> {
    /// What the kernel sees.
    type Seen<'a>: DeviceType
    where
        Self: 'a;
    type Passed: Passing;

    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>);
}

/// Where a kernel finds a capture.
pub trait Passing {
    /// The type through which the closure reaches a capture that it sees as `seen`.
    fn holder(seen: Type) -> Type;
}

/// The capture is among the launch's arguments.
#[derive(Debug)]
pub enum InArguments {}

impl Passing for InArguments {
    fn holder(seen: Type) -> Type {
        seen.borrowed(false)
    }
}

/// The launch has only its address.
#[derive(Debug)]
pub enum InMemory {}

impl Passing for InMemory {
    fn holder(seen: Type) -> Type {
        Type::Pointer(seen.into())
    }
}

#[derive(Debug)]
pub enum ByValue {}

#[diagnostic::do_not_recommend]
impl<T: Value> Capture<ByValue> for T {
    type Seen<'a> = T;
    type Passed = InArguments;

    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        arguments.value(self);
    }
}

/// A borrow of one capture. It carries all that it needs of [`Capture`], so that what cannot be
/// captured is one error, and not another at each use of the kernel.
#[doc(hidden)]
pub struct Captured<'c, C: ?Sized, Seen, Passed> {
    source: &'c C,
    pack: for<'a> fn(&'a C, &mut Arguments<'a>),
    seen: PhantomData<fn() -> (Seen, Passed)>,
}

#[doc(hidden)]
#[inline]
pub fn capture<C: Capture<Kind> + ?Sized, Kind>(
    source: &C,
) -> Captured<'_, C, C::Seen<'_>, C::Passed> {
    Captured { source, pack: C::pack, seen: PhantomData }
}

impl<C: ?Sized, Seen, Passed> Clone for Captured<'_, C, Seen, Passed> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized, Seen, Passed> Copy for Captured<'_, C, Seen, Passed> {}

impl<C: ?Sized, Seen, Passed> fmt::Debug for Captured<'_, C, Seen, Passed> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<C>())
    }
}

/// A kernel's captures, as a list of nested pairs.
pub trait Captures: Copy {
    /// The same list, of what the kernel sees.
    type Seen;

    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>);

    fn types(types: &mut Vec<Type>);
}

impl Captures for () {
    type Seen = ();

    #[inline]
    fn pack(&self, _: &mut Arguments<'_>) {}

    fn types(_: &mut Vec<Type>) {}
}

impl<C: ?Sized, Seen: DeviceType, Passed: Passing, Rest: Captures> Captures
    for (Captured<'_, C, Seen, Passed>, Rest)
{
    type Seen = (Seen, Rest::Seen);

    #[inline]
    fn pack<'a>(&'a self, arguments: &mut Arguments<'a>) {
        (self.0.pack)(self.0.source, arguments);
        self.1.pack(arguments);
    }

    fn types(types: &mut Vec<Type>) {
        types.push(Passed::holder(Seen::anygpu_type()));
        Rest::types(types);
    }
}
