//! The stored form of an [`Image`], which cache entries and bundles share. `docs/bundles.md`
//! documents it. Bundles outlive releases, so a change here needs a new version and a reader for
//! the old one.

use gpu_source::{Field, Layout, Shape};
use sha2::{Digest as _, Sha256};

use super::bytes::Reader;
use super::{Image, KernelImage, Param, SymbolImage};
use crate::backend::KernelUsage;

/// A SHA-256 hash.
pub(super) type Digest = [u8; 32];

const VERSION: u32 = 1;

/// Types nested deeper than this are damage, and would overflow the reader's stack.
const DEEPEST_TYPE: usize = 128;

/// The byte that stands for each [`Shape`].
mod tag {
    pub const OPAQUE: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const SIGNED: u8 = 2;
    pub const UNSIGNED: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const BRAIN_FLOAT: u8 = 5;
    pub const POINTER: u8 = 6;
    pub const SPAN: u8 = 7;
    pub const ARRAY: u8 = 8;
    pub const STRUCT: u8 = 9;
}

/// Builds a stored file, or the input of a hash. Every field carries its length, so different
/// fields never give the same bytes.
#[derive(Debug, Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    /// Starts a file of the kind that `magic` names.
    pub fn file(magic: &[u8; 8]) -> Self {
        Self([&magic[..], &VERSION.to_le_bytes()].concat())
    }

    /// Ends a file with its checksum.
    pub fn seal(mut self) -> Vec<u8> {
        self.raw(&self.digest());
        self.0
    }

    pub fn digest(&self) -> Digest {
        Sha256::digest(&self.0).into()
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn flag(&mut self, value: bool) {
        self.0.push(value.into());
    }

    pub fn size(&mut self, value: usize) {
        self.raw(&(value as u64).to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.size(bytes.as_ref().len());
        self.raw(bytes.as_ref());
    }

    pub fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.size(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    pub fn image(&mut self, image: &Image) {
        self.bytes(&image.binary);
        self.list(&image.kernels, Self::kernel);
        self.list(&image.symbols, Self::symbol);
        self.option(image.report_symbol.as_ref(), Self::bytes);
        self.bytes(&image.log);
    }

    fn kernel(&mut self, kernel: &KernelImage) {
        self.bytes(&kernel.name);
        self.bytes(&kernel.lowered);
        self.flag(kernel.instrumented);
        self.option(kernel.params.as_deref(), |out, params| {
            out.list(params, |out, param| {
                out.bytes(&param.name);
                out.layout(&param.layout);
            });
        });
        self.option(kernel.usage.registers.map(|count| count as usize), Self::size);
        self.option(kernel.usage.shared_bytes, Self::size);
        self.option(kernel.usage.spill_bytes, Self::size);
    }

    fn symbol(&mut self, symbol: &SymbolImage) {
        self.bytes(&symbol.name);
        self.bytes(&symbol.lowered);
        self.flag(symbol.is_constant);
        self.option(symbol.layout.as_ref(), Self::layout);
    }

    fn layout(&mut self, layout: &Layout) {
        self.bytes(&layout.name);
        self.size(layout.size);
        self.size(layout.align);
        match &layout.shape {
            Shape::Bool => self.raw(&[tag::BOOL]),
            Shape::Signed => self.raw(&[tag::SIGNED]),
            Shape::Unsigned => self.raw(&[tag::UNSIGNED]),
            Shape::Float => self.raw(&[tag::FLOAT]),
            Shape::BrainFloat => self.raw(&[tag::BRAIN_FLOAT]),
            Shape::Pointer { item, mutable } => {
                self.raw(&[tag::POINTER]);
                self.flag(*mutable);
                self.option(item.as_deref(), Self::layout);
            }
            Shape::Span { item, mutable } => {
                self.raw(&[tag::SPAN]);
                self.flag(*mutable);
                self.layout(item);
            }
            Shape::Array(item) => {
                self.raw(&[tag::ARRAY]);
                self.layout(item);
            }
            Shape::Struct(fields) => {
                self.raw(&[tag::STRUCT]);
                self.list(fields, |out, field| {
                    out.bytes(&field.name);
                    out.size(field.offset);
                    out.layout(&field.layout);
                });
            }
            _ => self.raw(&[tag::OPAQUE]),
        }
    }
}

impl<'a> Reader<'a> {
    /// Checks a sealed file of the kind that `magic` names, and reads what is inside it. The error
    /// is a phrase such as `is damaged`.
    pub fn file<T>(
        magic: &[u8; 8],
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Result<T, String> {
        const DAMAGED: &str = "is damaged or cut short";
        let (sealed, checksum) = bytes.split_last_chunk::<32>().ok_or(DAMAGED)?;
        let mut reader = Self(sealed.strip_prefix(magic).ok_or("is some other kind of file")?);
        if Sha256::digest(sealed)[..] != checksum[..] {
            return Err(DAMAGED.to_owned());
        }
        match reader.u32().ok_or(DAMAGED)? {
            VERSION => Ok(read(&mut reader).filter(|_| reader.is_empty()).ok_or(DAMAGED)?),
            other => Err(format!("has format {other}, and this release reads format {VERSION}")),
        }
    }

    pub fn flag(&mut self) -> Option<bool> {
        self.u8().filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }

    pub fn text(&mut self) -> Option<String> {
        str::from_utf8(self.sized_bytes()?).ok().map(str::to_owned)
    }

    pub fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.flag()? { read(self).map(Some) } else { Some(None) }
    }

    /// The list grows as items are read, so a false count reserves nothing.
    pub fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.size()? {
            items.push(read(self)?);
        }
        Some(items)
    }

    pub fn image(&mut self) -> Option<Image> {
        Some(Image {
            binary: self.sized_bytes()?.to_vec(),
            kernels: self.list(Self::kernel)?,
            symbols: self.list(Self::symbol)?,
            report_symbol: self.option(Self::text)?,
            log: self.text()?,
        })
    }

    fn kernel(&mut self) -> Option<KernelImage> {
        let param = |from: &mut Self| Some(Param { name: from.text()?, layout: from.layout(0)? });
        Some(KernelImage {
            name: self.text()?,
            lowered: self.text()?,
            instrumented: self.flag()?,
            params: self.option(|from| from.list(param))?,
            usage: KernelUsage {
                registers: self.option(|from| from.size()?.try_into().ok())?,
                shared_bytes: self.option(Self::size)?,
                spill_bytes: self.option(Self::size)?,
            },
        })
    }

    fn symbol(&mut self) -> Option<SymbolImage> {
        Some(SymbolImage {
            name: self.text()?,
            lowered: self.text()?,
            is_constant: self.flag()?,
            layout: self.option(|from| from.layout(0))?,
        })
    }

    fn layout(&mut self, depth: usize) -> Option<Layout> {
        let inner = |from: &mut Self| (depth < DEEPEST_TYPE).then(|| from.layout(depth + 1))?;
        let boxed = |from: &mut Self| inner(from).map(Box::new);
        let (name, size, align) = (self.text()?, self.size()?, self.size()?);
        let shape = match self.u8()? {
            tag::OPAQUE => Shape::Opaque,
            tag::BOOL => Shape::Bool,
            tag::SIGNED => Shape::Signed,
            tag::UNSIGNED => Shape::Unsigned,
            tag::FLOAT => Shape::Float,
            tag::BRAIN_FLOAT => Shape::BrainFloat,
            tag::POINTER => Shape::Pointer { mutable: self.flag()?, item: self.option(boxed)? },
            tag::SPAN => Shape::Span { mutable: self.flag()?, item: boxed(self)? },
            tag::ARRAY => Shape::Array(boxed(self)?),
            tag::STRUCT => Shape::Struct(
                self.list(|from| Some(Field::new(from.text()?, from.size()?, inner(from)?)))?,
            ),
            _ => return None,
        };
        align.is_power_of_two().then(|| Layout::new(name, size, align, shape))
    }
}
