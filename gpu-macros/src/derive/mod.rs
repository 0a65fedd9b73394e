//! `#[derive(DeviceCopy)]`.

mod attributes;
mod pod;

use attributes::{Options, Repr};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Member, Result, parse_quote};

pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let options = Options::parse(&input.attrs)?;
    let repr = Repr::parse(&input.attrs)?;
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message =
            "a `DeviceCopy` type borrows nothing; hold a `Ptr<T>` in place of a reference";
        return Err(Error::new_spanned(lifetime, message));
    }
    let (shape, more) = match &input.data {
        Data::Struct(data) => {
            let pod = options.pod.map(|_| pod::implement(input, &data.fields, &repr, &options));
            (struct_shape(input, &data.fields, &repr, &options)?, pod.transpose()?)
        }
        Data::Enum(data) => {
            (enum_shape(input, data, &repr, &options)?, Some(template_value(input, &options)))
        }
        Data::Union(data) => {
            let message = "the layout of a union cannot be checked; use a struct of its size";
            return Err(Error::new(data.union_token.span, message));
        }
    };
    let device_copy = device_copy(input, &shape, &options);
    let cpp_type = cpp_type(input, &options)?;
    Ok(quote!(#device_copy #cpp_type #more))
}

fn device_copy(input: &DeriveInput, shape: &TokenStream, options: &Options) -> TokenStream {
    let support = options.support();
    let mut generics = input.generics.clone();
    for parameter in input.generics.type_params().map(|parameter| &parameter.ident) {
        generics
            .make_where_clause()
            .predicates
            .push(parse_quote!(#parameter: #support::DeviceCopy));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let ident = &input.ident;
    let name = ident.unraw().to_string();
    quote! {
        #[automatically_derived]
        unsafe impl #parameters #support::DeviceCopy for #ident #arguments #bounds {
            fn layout() -> #support::Layout {
                #support::layout_of::<Self>(#name, #shape)
            }
        }
    }
}

/// Asking each field for its layout is also what proves that it is `DeviceCopy`.
fn struct_shape(
    input: &DeriveInput,
    fields: &Fields,
    repr: &Repr,
    options: &Options,
) -> Result<TokenStream> {
    if !repr.is_c && !repr.is_transparent {
        let message = "add `#[repr(C)]`: without it Rust may put the fields in any order";
        return Err(Error::new(input.ident.span(), message));
    }
    let support = options.support();
    let described = fields.iter().zip(fields.members()).map(|(field, member)| {
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let ty = &field.ty;
        let layout = quote_spanned!(ty.span()=> <#ty as #support::DeviceCopy>::layout());
        quote!(#support::Field::new(#name, ::core::mem::offset_of!(Self, #member), #layout))
    });
    Ok(quote!(#support::Shape::Struct(::std::vec![#(#described),*])))
}

fn enum_shape(
    input: &DeriveInput,
    data: &DataEnum,
    repr: &Repr,
    options: &Options,
) -> Result<TokenStream> {
    if let Some(variant) =
        data.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        return Err(Error::new_spanned(&variant.fields, "a C++ enum has no fields"));
    }
    if let Some(pod) = options.pod {
        return Err(Error::new(
            pod,
            "an enum cannot be `Pod`: not every integer is one of its values",
        ));
    }
    if repr.has_alignment {
        let message = "an enum with `align` is not laid out as its integer; put it in a struct";
        return Err(Error::new(input.ident.span(), message));
    }
    let integer = match &repr.integer {
        Some(integer) => quote!(::core::primitive::#integer),
        None if repr.is_c => quote!(::core::ffi::c_int),
        None => {
            let message = "add `#[repr(i32)]`, or the integer that the C++ enum is declared with";
            return Err(Error::new(input.ident.span(), message));
        }
    };
    let support = options.support();
    Ok(quote!(<#integer as #support::DeviceCopy>::layout().shape))
}

fn template_value(input: &DeriveInput, options: &Options) -> TokenStream {
    let support = options.support();
    let ident = &input.ident;
    quote! {
        #[automatically_derived]
        impl #support::TemplateValue for #ident {
            #[inline]
            fn template_arg(self) -> #support::TemplateArg {
                #support::TemplateArg::enumerator::<Self>(self as ::core::primitive::i128)
            }
        }
    }
}

fn cpp_type(input: &DeriveInput, options: &Options) -> Result<Option<TokenStream>> {
    let ident = &input.ident;
    let name = match (&options.name, input.generics.params.is_empty()) {
        (Some(name), true) => name.value(),
        (None, true) => ident.unraw().to_string(),
        (None, false) => return Ok(None),
        (Some(name), false) => {
            let message =
                "a generic type has no one C++ name; implement `CppType` for each instance";
            return Err(Error::new(name.span(), message));
        }
    };
    let support = options.support();
    Ok(Some(quote! {
        #[automatically_derived]
        impl #support::CppType for #ident {
            const CPP_NAME: &'static ::core::primitive::str = #name;
        }
    }))
}
