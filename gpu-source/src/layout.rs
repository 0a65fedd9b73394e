//! How a value lies in memory, in terms that Rust and C++ share.

/// The size, alignment and structure of a type, as one of the two compilers sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The type's name for messages, in its own language.
    pub name: String,
    /// Bytes, with padding.
    pub size: usize,
    /// Bytes.
    pub align: usize,
    /// What the bytes mean.
    #[doc(hidden)]
    pub shape: Shape,
}

impl Layout {
    /// Describes a type.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, size: usize, align: usize, shape: Shape) -> Self {
        Self { name: name.into(), size, align, shape }
    }

    /// Describes a `num_complex::Complex` of `part`.
    #[doc(hidden)]
    pub fn complex(part: Self) -> Self {
        let (name, size) = (format!("Complex<{}>", part.name), part.size);
        let fields = vec![Field::new("re", 0, part.clone()), Field::new("im", size, part)];
        Self::new(name, 2 * size, size, Shape::Struct(fields))
    }

    /// Whether it is what [`complex`](Self::complex) gives.
    pub(crate) fn is_complex(&self) -> bool {
        let Shape::Struct(fields) = &self.shape else { return false };
        fields.first().is_some_and(|part| *self == Self::complex(part.layout.clone()))
    }

    /// Describes a `gpu::Grid` of `item`, or what Rust passes for one.
    #[doc(hidden)]
    pub fn grid(name: String, item: Layout, axes: usize, mutable: bool) -> Self {
        const WORD: usize = size_of::<u64>();
        let pointer_name = format!("{}*", item.name);
        let pointer = Shape::Pointer { item: Some(Box::new(item)), mutable };
        let count = Self::new("size_t", WORD, WORD, Shape::Unsigned);
        let counts =
            Self::new(format!("size_t[{axes}]"), axes * WORD, WORD, Shape::Array(Box::new(count)));
        let fields = vec![
            Field::new("cells", 0, Self::new(pointer_name, WORD, WORD, pointer)),
            Field::new("shape", WORD, counts.clone()),
            Field::new("strides", (1 + axes) * WORD, counts),
        ];
        Self::new(name, (1 + 2 * axes) * WORD, WORD, Shape::Struct(fields))
    }
}

/// What the bytes of a [`Layout`] mean. An enum has the shape of its integer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// `bool`.
    Bool,
    /// A two's-complement integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An IEEE binary floating-point number.
    Float,
    /// The 16-bit "brain" floating-point number.
    BrainFloat,
    /// An address.
    Pointer {
        /// What it points to; `None` for `void`, an untyped pointer or an incomplete type.
        item: Option<Box<Layout>>,
        /// Whether the items may be written through it.
        mutable: bool,
    },
    /// `gpu::Span<T>`: an address, then a 64-bit count of items.
    Span {
        /// What it points to.
        item: Box<Layout>,
        /// Whether the items may be written through it.
        mutable: bool,
    },
    /// Items one after another; the count follows from the sizes.
    Array(Box<Layout>),
    /// Named fields, in order of offset.
    Struct(Vec<Field>),
    /// A struct of which only the size and alignment are known.
    Opaque,
}

/// One field of a [`Shape::Struct`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The name as declared.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: usize,
    /// The field's type.
    pub layout: Layout,
}

impl Field {
    /// Describes a field.
    pub fn new(name: impl Into<String>, offset: usize, layout: Layout) -> Self {
        Self { name: name.into(), offset, layout }
    }
}
