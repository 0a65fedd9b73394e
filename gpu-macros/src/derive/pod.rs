//! `#[device_copy(pod)]`: `Pod` and `Zeroable`, for a struct that is proved to have no padding.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{DeriveInput, Error, Fields, Generics, Result, WherePredicate, parse_quote};

use super::attributes::{Options, Repr};

pub(super) fn implement(
    input: &DeriveInput,
    fields: &Fields,
    repr: &Repr,
    options: &Options,
) -> Result<TokenStream> {
    let support = options.support();
    let mut generics = input.generics.clone();
    let types = fields.iter().map(|field| &field.ty);
    // A bound that names no parameter is reported at the derive, so a plain struct gets calls.
    let mut checks = TokenStream::new();
    if input.generics.params.is_empty() {
        checks = quote!(const _: () = { #(#support::require_pod::<#types>();)* };);
    } else {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: ::core::marker::Copy + 'static));
        predicates.extend(types.map(|ty| -> WherePredicate { parse_quote!(#ty: #support::Pod) }));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let ident = &input.ident;
    let proof = no_padding(input, &generics, fields, repr)?;
    Ok(quote! {
        #checks
        #proof
        #[automatically_derived]
        unsafe impl #parameters #support::Zeroable for #ident #arguments #bounds {}
        #[automatically_derived]
        unsafe impl #parameters #support::Pod for #ident #arguments #bounds {}
    })
}

/// Code that compiles only if the struct has no padding.
fn no_padding(
    input: &DeriveInput,
    generics: &Generics,
    fields: &Fields,
    repr: &Repr,
) -> Result<TokenStream> {
    let ident = &input.ident;
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    if input.generics.params.is_empty() {
        let message = format!(
            "`{ident}` has padding, so it cannot be `Pod`: reorder its fields or fill the gaps"
        );
        let is_dense =
            quote!(::core::mem::size_of::<#ident>() == 0 #(+ ::core::mem::size_of::<#types>())*);
        return Ok(
            quote_spanned!(ident.span()=> const _: () = ::core::assert!(#is_dense, #message);),
        );
    }
    // No assertion can cover every instance, but fields of one type lie as an array's items do.
    let spellings: Vec<String> = types.iter().map(|ty| ty.to_token_stream().to_string()).collect();
    if repr.has_alignment || spellings.windows(2).any(|pair| pair[0] != pair[1]) {
        let message = "a generic struct can be `pod` only if all its fields have one type and it has \
                       no `align`, since some instance might otherwise have padding";
        return Err(Error::new(ident.span(), message));
    }
    if types.len() < 2 {
        return Ok(TokenStream::new());
    }
    // One spelling can name two types, through a macro. Only one type can fill an array.
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let members = fields.members();
    Ok(quote! {
        const _: () = {
            trait FieldsOfOneType {
                fn prove(self);
            }
            impl #parameters FieldsOfOneType for #ident #arguments #bounds {
                fn prove(self) {
                    let _ = [#(self.#members),*];
                }
            }
        };
    })
}
