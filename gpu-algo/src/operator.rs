//! How a reduction or a scan combines two items.

use gpu_core::{CppType, Pod};

use crate::Number;
use crate::code::{Form, Snippet};
use crate::source::{Setting, UserText, Value};
use crate::types::Computed;

/// A way to combine two items, with its identity: the item that changes nothing.
///
/// It must be associative. A reduction also needs it to be commutative; a scan and a reduction by
/// key do not. Its items have at most 128 bytes.
///
/// ```
/// # use gpu_algo::Operator;
/// let product = Operator::new(1.0f64, "a * b");
/// let largest = Operator::<f32>::max();
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Operator<'a, T> {
    pub(crate) identity: T,
    /// The type in which items are combined.
    pub(crate) computed: Computed,
    kind: Kind<'a>,
    header: Option<Snippet<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    /// A struct of `items.h`.
    BuiltIn(&'static str),
    Written(Snippet<'a>),
}

impl<T: Number> Operator<'_, T> {
    /// Addition. Integers wrap, and half floats add up in `f32`.
    pub fn sum() -> Self {
        Self::built_in(T::zeroed(), "algo::Sum")
    }

    /// The smaller item, as [`min`](crate::min) finds it. Its identity is the largest integer, or NaN.
    pub fn min() -> Self {
        Self::built_in(T::MIN_IDENTITY, "algo::Extreme<true>")
    }

    /// The larger item, as [`max`](crate::max) finds it. Its identity is the smallest integer, or NaN.
    pub fn max() -> Self {
        Self::built_in(T::MAX_IDENTITY, "algo::Extreme<false>")
    }

    /// The smaller item, or a NaN if either is one. Its identity is the largest integer, or infinity.
    pub fn min_or_nan() -> Self {
        Self::built_in(T::MIN_OR_NAN_IDENTITY, "algo::Extreme<true, true>")
    }

    /// The larger item, or a NaN if either is one. Its identity is the smallest integer, or minus
    /// infinity.
    pub fn max_or_nan() -> Self {
        Self::built_in(T::MAX_OR_NAN_IDENTITY, "algo::Extreme<false, true>")
    }

    fn built_in(identity: T, name: &'static str) -> Self {
        let computed = Computed::for_number::<T>();
        Self { identity, computed, kind: Kind::BuiltIn(name), header: None }
    }

    /// The same for items that are first converted to `Wide`.
    pub(crate) fn computed_in<Wide: Number>(self) -> Self {
        Self { computed: Computed::of::<Wide>(), ..self }
    }
}

impl<'a, T: CppType + Pod> Operator<'a, T> {
    /// A C++ `expression` of the earlier item `a` and the later item `b`.
    #[track_caller]
    pub fn new(identity: T, expression: &'a str) -> Self {
        let kind = Kind::Written(Snippet::new(expression));
        Self { identity, computed: Computed::of::<T>(), kind, header: None }
    }

    /// C++ that stands at file scope ahead of the expression: the twin of `T`, and any helpers.
    /// It replaces any earlier header.
    #[track_caller]
    pub fn header(mut self, source: &'a str) -> Self {
        self.header = Some(Snippet::new(source));
        self
    }

    /// The types of the items in memory and in registers, and its own.
    pub(crate) fn settings(&self) -> [Setting; 3] {
        let name = match self.kind {
            Kind::BuiltIn(name) => name,
            Kind::Written(_) => "AnygpuOperator",
        };
        [
            ("Stored", Value::of::<T>()),
            ("Item", Value::Type(self.computed.cpp)),
            ("Operator", Value::Type(name)),
        ]
    }

    /// Its C++ alone.
    pub(crate) fn text(&self) -> UserText {
        self.around(UserText::default(), None)
    }

    /// Adds its C++ to that of some code, whose header is `other`. A shared header stands once.
    pub(crate) fn around(&self, mut text: UserText, other: Option<Snippet<'_>>) -> UserText {
        let shared = |header: &Snippet<'_>| other.is_some_and(|other| other.text == header.text);
        if let Some(header) = self.header.filter(|header| !shared(header)) {
            text.definitions.insert_str(0, &header.placed());
        }
        if let Kind::Written(expression) = self.kind {
            let parameters = format!("const {0}& a, const {0}& b", T::CPP_NAME);
            let form = Form { returns: Some(T::CPP_NAME), parameters: &parameters };
            text.definitions += &expression.callable("AnygpuOperator", "", form);
        }
        text
    }
}
