//! The Rust type that stands for each C++ type.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};

use gpu_source::Scan;
use gpu_source::scan::{Scalar, TemplateArgument, Type, TypeKind};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::input::{Input, Mapping};
use super::names::{identifier, unqualified};

/// The C++ vector types that have a twin, less their count.
const VECTOR_FAMILIES: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "longlong", "ulonglong", "float", "double"];

/// Why something gets no method.
pub(super) enum Untyped {
    /// A reason to tell the user.
    Because(String),
    /// It uses a type that the user mapped to `_`.
    OnPurpose,
}

pub(super) type Typed<T = TokenStream> = Result<T, Untyped>;

/// The source's types that are named by their twins, and for each whether a buffer holds it.
pub(super) type Uses = BTreeMap<String, bool>;

/// Translates the types of one kernel or symbol.
pub(super) struct TypeMap<'a> {
    pub input: &'a Input,
    pub scan: &'a Scan,
    /// The generic parameter that is the back end.
    pub backend: &'a Ident,
    /// The generic parameter for each type parameter of the template.
    pub generics: HashMap<&'a str, Ident>,
    /// If set, no twins are known to exist but these and the macro's own. A parameter that cannot
    /// be typed then takes any argument, which the launch checks.
    pub only_twins: Option<&'a Uses>,
    pub uses: RefCell<Uses>,
    /// Whether it has met a type that the first release gave no launcher for.
    pub has_later_type: Cell<bool>,
}

impl<'a> TypeMap<'a> {
    pub fn new(input: &'a Input, scan: &'a Scan, backend: &'a Ident) -> Self {
        let (generics, uses, has_later_type) = Default::default();
        Self { input, scan, backend, generics, only_twins: None, uses, has_later_type }
    }

    /// The type of a launcher's argument.
    pub fn argument(&self, ty: &Type) -> Typed {
        let (core, backend) = (&self.input.core, self.backend);
        match self.exact_argument(ty) {
            Err(Untyped::Because(_)) if self.only_twins.is_some() => {
                Ok(quote!(impl #core::KernelArg<#backend>))
            }
            typed => typed,
        }
    }

    fn exact_argument(&self, ty: &Type) -> Typed {
        let (core, backend) = (&self.input.core, self.backend);
        if let TypeKind::External(name, _) = &ty.kind
            && let Some(role) = handle_role(name).filter(|_| self.mapping(name).is_none())
        {
            self.has_later_type.set(true);
            return Ok(quote!(impl #core::texture::#role<#backend>));
        }
        if let Some((item, axes)) = self.grid(ty) {
            // The launch checks a count of axes that is not a literal.
            let TemplateArgument::Integer(axes) = axes else {
                return Ok(quote!(impl #core::KernelArg<#backend>));
            };
            let access = format_ident!("{}Grid", if item.is_const { "Const" } else { "Mut" });
            let (item, axes) = (self.item(item)?, Literal::u64_unsuffixed(*axes));
            return Ok(quote!(impl #core::#access<#item, #axes, #backend>));
        }
        let (item, kind) = match (&ty.kind, span_item(ty)) {
            // Anything may be passed here; the launch checks that it is a pointer.
            (TypeKind::Pointer(item), _) if item.kind == TypeKind::Void => {
                return Ok(quote!(impl #core::KernelArg<#backend>));
            }
            (TypeKind::Pointer(item), _) => (&**item, "Pointer"),
            (_, Some(item)) => (item, "Span"),
            _ => return self.value(ty),
        };
        let access = format_ident!("{}{kind}", if item.is_const { "Const" } else { "Mut" });
        let item = self.item(item)?;
        Ok(quote!(impl #core::#access<#item, #backend>))
    }

    /// The `T` and the `N` of a `gpu::Grid<T, N>`. A `Grid` that the user declares or maps is not one.
    fn grid<'t>(&self, ty: &'t Type) -> Option<(&'t Type, &'t TemplateArgument)> {
        let TypeKind::External(name, arguments) = &ty.kind else { return None };
        let [TemplateArgument::Type(item), axes] = &arguments[..] else { return None };
        let is_users =
            self.mapping(name).is_some() || self.scan.structs.iter().any(|it| it.name == *name);
        (matches!(name.as_str(), "gpu::Grid" | "Grid") && !is_users).then_some((item, axes))
    }

    /// The type of a symbol. An extent that is not a literal makes a slice of all outside it.
    pub fn symbol(&self, ty: &Type) -> Typed {
        let mut slice_item = None;
        let mut inner = ty;
        while let TypeKind::Array(item, extent) = &inner.kind {
            inner = item;
            slice_item = if extent.is_none() { Some(inner) } else { slice_item };
        }
        match slice_item {
            Some(item) => self.value(item).map(|item| quote!([#item])),
            None => self.value(ty),
        }
    }

    /// The type of a value that is copied.
    pub fn value(&self, ty: &Type) -> Typed {
        let core = &self.input.core;
        match &ty.kind {
            TypeKind::Scalar(scalar) => Ok(scalar_type(*scalar)),
            TypeKind::Pointer(item) if item.kind == TypeKind::Void => Ok(quote!(#core::DevicePtr)),
            TypeKind::Pointer(item) => self.item(item).map(|item| quote!(#core::Ptr<#item>)),
            TypeKind::Array(item, Some(extent)) => {
                let (item, extent) = (self.value(item)?, Literal::u64_unsuffixed(*extent));
                Ok(quote!([#item; #extent]))
            }
            TypeKind::Array(_, None) => because(format!("an extent of `{ty}` is not a literal")),
            TypeKind::Declared(name, arguments) | TypeKind::External(name, arguments) => {
                self.named(ty, name, arguments)
            }
            TypeKind::Parameter(name) if self.generics.contains_key(name.as_str()) => {
                Ok(self.generics[name.as_str()].to_token_stream())
            }
            _ => because(format!("`{ty}` has no twin in Rust")),
        }
    }

    /// The type of a buffer's items. A kernel may write any byte, so flags are held as `u8`.
    fn item(&self, ty: &Type) -> Typed {
        if ty.kind == TypeKind::Scalar(Scalar::Bool) {
            return Ok(quote!(u8));
        }
        let twin = self.value(ty)?;
        let mut inner = ty;
        while let TypeKind::Array(item, _) = &inner.kind {
            inner = item;
        }
        if let TypeKind::Declared(name, _) | TypeKind::External(name, _) = &inner.kind {
            self.uses.borrow_mut().entry(name.clone()).and_modify(|is_stored| *is_stored = true);
        }
        Ok(twin)
    }

    fn named(&self, ty: &Type, name: &str, arguments: &[TemplateArgument]) -> Typed {
        // A `typedef` may name a struct before its definition.
        let is_declared = matches!(ty.kind, TypeKind::Declared(..))
            || self.scan.structs.iter().any(|it| it.name == name);
        let path = match self.mapping(name).map(|mapping| &mapping.rust) {
            Some(syn::Type::Infer(_)) => return Err(Untyped::OnPurpose),
            Some(rust) if takes_arguments(rust) => rust.to_token_stream(),
            Some(rust) => return Ok(rust.to_token_stream()),
            None if is_declared && !self.has_twin(name) => {
                return because(format!("`{name}` has no twin; name it in `twins` or `types`"));
            }
            None if is_declared => {
                self.uses.borrow_mut().entry(name.to_owned()).or_default();
                identifier(unqualified(name), self.input.origin.literal().span()).to_token_stream()
            }
            None => return self.library_type(name, arguments),
        };
        if arguments.is_empty() {
            return Ok(path);
        }
        let arguments = arguments.iter().map(|argument| match argument {
            TemplateArgument::Type(ty) => self.value(ty),
            TemplateArgument::Integer(value) => {
                Ok(Literal::u64_unsuffixed(*value).to_token_stream())
            }
            TemplateArgument::Expression(text) => {
                because(format!("`{text}` in `{ty}` is neither a type nor a literal"))
            }
        });
        let arguments = arguments.collect::<Typed<Vec<_>>>()?;
        Ok(quote!(#path<#(#arguments),*>))
    }

    fn has_twin(&self, name: &str) -> bool {
        self.only_twins.is_none_or(|twins| twins.contains_key(name)) || self.input.twins.has(name)
    }

    /// The user's entry for `name`, which may leave out the namespace.
    pub fn mapping(&self, name: &str) -> Option<&Mapping> {
        let entry = |name| self.input.types.iter().find(|mapping| mapping.cpp_name() == name);
        entry(name).or_else(|| entry(unqualified(name)))
    }

    fn library_type(&self, name: &str, arguments: &[TemplateArgument]) -> Typed {
        let core = &self.input.core;
        if let Some(same) = same_layout(name, arguments) {
            self.has_later_type.set(true);
            return match same {
                "uchar" => Ok(quote!(u8)),
                "ulonglong" => Ok(quote!(u64)),
                vector => self.library_type(vector, &[]),
            };
        }
        if let Some(twin) = half_twin(name) {
            return match cfg!(feature = "half") {
                true => Ok(quote!(#core::#twin)),
                false => because(format!("`{name}` needs anygpu's feature `half`")),
            };
        }
        let vector = name.trim_end_matches("_16a");
        let family = vector.strip_suffix(['2', '3', '4']);
        if !family.is_some_and(|family| VECTOR_FAMILIES.contains(&family)) {
            return because(format!(
                "the source does not settle what `{name}` is; add `types = {{ {name} = RustType }}`"
            ));
        }
        let twin = Ident::new(&(vector[..1].to_uppercase() + &vector[1..]), Span::call_site());
        Ok(quote!(#core::vector::#twin))
    }
}

pub(super) fn because<T>(reason: String) -> Typed<T> {
    Err(Untyped::Because(reason))
}

/// The trait of the arguments for a texture's or a surface's handle.
fn handle_role(name: &str) -> Option<TokenStream> {
    match name.strip_prefix("cuda").or(name.strip_prefix("hip"))? {
        "TextureObject_t" => Some(quote!(TextureArg)),
        "SurfaceObject_t" => Some(quote!(SurfaceArg)),
        _ => None,
    }
}

/// The vector type, or its item, that holds a handle, a complex number or an 8-bit float.
pub(super) fn same_layout(name: &str, arguments: &[TemplateArgument]) -> Option<&'static str> {
    let real = if let [TemplateArgument::Type(real)] = arguments { Some(&real.kind) } else { None };
    Some(match (name, real) {
        _ if handle_role(name).is_some() => "ulonglong",
        ("cuComplex" | "cuFloatComplex" | "hipComplex" | "hipFloatComplex", _) => "float2",
        ("cuDoubleComplex" | "hipDoubleComplex", _) => "double2",
        ("thrust::complex" | "cuda::std::complex", Some(TypeKind::Scalar(Scalar::F32))) => "float2",
        ("thrust::complex" | "cuda::std::complex", Some(TypeKind::Scalar(Scalar::F64))) => {
            "double2"
        }
        ("__nv_fp8_e4m3" | "__nv_fp8_e5m2" | "__nv_fp8_storage_t", _) => "uchar",
        _ => return None,
    })
}

/// The path of a 16-bit float's twin, or of a pair's.
fn half_twin(name: &str) -> Option<TokenStream> {
    Some(match name.trim_start_matches('_') {
        "half" => quote!(float16::f16),
        "half2" => quote!(vector::Half2),
        "nv_bfloat16" | "hip_bfloat16" => quote!(float16::bf16),
        "nv_bfloat162" | "hip_bfloat162" => quote!(vector::Bfloat162),
        _ => return None,
    })
}

/// The `T` of a `gpu::Span<T>`.
fn span_item(ty: &Type) -> Option<&Type> {
    match &ty.kind {
        TypeKind::External(name, arguments) if name == "gpu::Span" || name == "Span" => {
            if let [TemplateArgument::Type(item)] = &arguments[..] { Some(item) } else { None }
        }
        _ => None,
    }
}

/// Whether a template's arguments can be put after this type: it is a path that has none.
fn takes_arguments(rust: &syn::Type) -> bool {
    let syn::Type::Path(path) = rust else { return false };
    path.path.segments.last().is_some_and(|last| last.arguments.is_none())
}

pub(super) fn scalar_type(scalar: Scalar) -> TokenStream {
    match scalar {
        Scalar::Bool => quote!(bool),
        Scalar::Char => quote!(::core::ffi::c_char),
        Scalar::I8 => quote!(i8),
        Scalar::U8 => quote!(u8),
        Scalar::I16 => quote!(i16),
        Scalar::U16 => quote!(u16),
        Scalar::I32 => quote!(i32),
        Scalar::U32 => quote!(u32),
        Scalar::I64 => quote!(i64),
        Scalar::U64 => quote!(u64),
        Scalar::I128 => quote!(i128),
        Scalar::U128 => quote!(u128),
        Scalar::Isize => quote!(isize),
        Scalar::Usize => quote!(usize),
        Scalar::F32 => quote!(f32),
        Scalar::F64 => quote!(f64),
    }
}
