//! The attribute on the back-end trait. It writes, once for each method, the plumbing that would
//! otherwise drift from the trait: dynamic dispatch, checked calls, forwarding and `device_*`.

mod method;
mod plumbing;
mod wrappers;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemTrait, TraitItem};

use method::Method;

/// The trait without its `#[device]` attributes, followed by all that is generated from it.
pub fn expand(mut definition: ItemTrait) -> syn::Result<TokenStream> {
    let mut methods = Vec::new();
    for item in &mut definition.items {
        if let TraitItem::Fn(function) = item {
            methods.push(Method::take_from(function)?);
        }
    }
    let plumbing = plumbing::expand(&methods);
    let wrappers = wrappers::expand(&methods);
    Ok(quote! { #definition #plumbing #wrappers })
}
