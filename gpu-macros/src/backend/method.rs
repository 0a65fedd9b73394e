//! One method of the trait, read into the parts that the generators need.

use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, FnArg, GenericArgument, Ident, Pat, Path, PathArguments, ReturnType, Signature,
    Token, TraitItemFn, Type,
};

pub struct Method {
    pub signature: Signature,
    pub docs: Vec<Attribute>,
    /// Every parameter but `self`.
    pub parameters: Vec<(Ident, Type)>,
    /// The `T` of a method that returns `Outcome<T>`.
    pub success: Option<Type>,
    pub wrapper: Option<Wrapper>,
}

/// `#[device(name)]`, then optionally `waits` and `via = path`.
pub struct Wrapper {
    pub name: Ident,
    /// Whether the device's queued work is waited for first.
    pub waits: bool,
    /// A function that adds policy, and is called in place of the plain checked call.
    pub via: Option<Path>,
}

impl Method {
    /// Reads a method, and removes its `#[device]` attribute.
    pub fn take_from(function: &mut TraitItemFn) -> syn::Result<Self> {
        let position = function.attrs.iter().position(|attr| attr.path().is_ident("device"));
        let wrapper = position.map(|at| function.attrs.remove(at).parse_args()).transpose()?;
        let mut parameters = Vec::new();
        for input in &function.sig.inputs {
            let FnArg::Typed(typed) = input else { continue };
            let Pat::Ident(pattern) = &*typed.pat else {
                return Err(syn::Error::new_spanned(typed, "name each parameter"));
            };
            parameters.push((pattern.ident.clone(), (*typed.ty).clone()));
        }
        let success = success_type(&function.sig.output);
        if wrapper.is_some() && success.is_none() {
            let message = "a `#[device]` method returns an `Outcome`";
            return Err(syn::Error::new_spanned(&function.sig, message));
        }
        let docs = function.attrs.iter().filter(|attr| attr.path().is_ident("doc")).cloned();
        let signature = function.sig.clone();
        Ok(Self { signature, docs: docs.collect(), parameters, success, wrapper })
    }

    pub fn has_receiver(&self) -> bool {
        self.signature.receiver().is_some()
    }

    /// The `unsafe` that a call needs, whose contract the generated function passes on to its caller.
    pub fn unsafety(&self) -> Option<Token![unsafe]> {
        self.signature.unsafety.map(|_| Default::default())
    }

    pub fn arguments(&self) -> Vec<&Ident> {
        self.parameters.iter().map(|(name, _)| name).collect()
    }

    /// A format string that shows the call. Borrowed arguments, which can be huge, are left out.
    pub fn call_format(&self) -> String {
        let shown = self.parameters.iter().map(|(name, ty)| match ty {
            Type::Reference(to) if !is_named(&to.elem, "str") => name.to_string(),
            _ => format!("{name} = {{{name}:?}}"),
        });
        format!("{}({})", self.signature.ident, shown.collect::<Vec<_>>().join(", "))
    }
}

impl Parse for Wrapper {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut wrapper = Self { name: input.parse()?, waits: false, via: None };
        while input.parse::<Option<Token![,]>>()?.is_some() {
            let key: Ident = input.parse()?;
            if key == "waits" {
                wrapper.waits = true;
            } else if key == "via" {
                input.parse::<Token![=]>()?;
                wrapper.via = Some(input.parse()?);
            } else {
                return Err(syn::Error::new_spanned(key, "expected `waits` or `via = path`"));
            }
        }
        Ok(wrapper)
    }
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.path.is_ident(name))
}

fn success_type(output: &ReturnType) -> Option<Type> {
    let ReturnType::Type(_, ty) = output else { return None };
    let Type::Path(path) = &**ty else { return None };
    let last = path.path.segments.last().filter(|segment| segment.ident == "Outcome")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    match generics.args.first()? {
        GenericArgument::Type(success) => Some(success.clone()),
        _ => None,
    }
}
