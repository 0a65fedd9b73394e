//! `kernels!`: a module that embeds a kernel source and has a typed launcher for each kernel.
//!
//! The launchers go in an `impl` beside the module, not inside it. There they see the user's types
//! even in a function's body, whose items a module cannot name.

mod input;
mod launcher;
mod methods;
mod names;
mod origin;
mod type_map;

use std::path::Path;

use gpu_source::Source;
pub(crate) use input::Input;
use methods::Methods;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{LitStr, Result};

/// The attributes that must cover the launchers as well as the module.
const SHARED_ATTRIBUTES: [&str; 2] = ["cfg", "allow"];

pub(crate) fn expand(input: &Input) -> Result<TokenStream> {
    let Input { core, attributes, visibility, name, .. } = input;
    let span = input.origin.literal().span();
    let source = origin::read(&input.origin)?;
    let scan = gpu_source::scan(source.text());
    let Methods { backend, tokens: methods, warnings } = Methods::new(input, &scan);

    let slots = scan.kernels.len();
    let loaders = loaders(input, &source, slots);
    let bundled =
        input.bundle.as_ref().map(|path| bundled_loaders(input, path, slots)).transpose()?;
    let warnings = warnings.iter().map(|message| warning(message, span));
    // Naming a file to the compiler is what makes Cargo watch it.
    let watched = source.files().iter().map(|path| include_bytes(path, span));
    let shared = attributes
        .iter()
        .filter(|attribute| SHARED_ATTRIBUTES.iter().any(|name| attribute.path().is_ident(name)));
    let has_docs = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let docs = (!has_docs).then(|| format!("The kernels of `{}`.", source.name())).into_iter();

    Ok(quote! {
        #(#[doc = #docs])*
        #(#attributes)*
        #visibility mod #name {
            /// These kernels, loaded on one device. Clones share the module and its symbols.
            pub struct Kernels<B: #core::GpuBackend>(pub(super) #core::__private::Loaded<B>);

            impl<B: #core::GpuBackend> Kernels<B> {
                /// The module, which finds kernels and symbols by name.
                pub fn module(&self) -> &#core::Module<B> {
                    self.0.module()
                }
            }

            impl<B: #core::GpuBackend> ::core::clone::Clone for Kernels<B> {
                fn clone(&self) -> Self {
                    Self(self.0.clone())
                }
            }

            impl<B: #core::GpuBackend> ::core::fmt::Debug for Kernels<B> {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_tuple("Kernels").field(self.module()).finish()
                }
            }

            #loaders
            #bundled
            #(const _: &[u8] = #watched;)*
            #(#warnings)*
        }

        #(#shared)*
        #[allow(non_snake_case, non_camel_case_types, private_interfaces, private_bounds)]
        #[allow(clippy::too_many_arguments)]
        impl<#backend: #core::GpuBackend> #name::Kernels<#backend> {
            #methods
        }
    })
}

fn loaders(input: &Input, source: &Source, slots: usize) -> TokenStream {
    let core = &input.core;
    let (name, text) = (source.name(), source.text());
    quote! {
        /// The source, with its local includes in place.
        pub fn source() -> #core::Source {
            #core::Source::embedded(#name, #text)
        }

        /// Compiles the kernels for `device`, or finds them in the cache, and loads them.
        ///
        /// # Errors
        /// If there is no compiler, or the source does not compile.
        #[track_caller]
        pub fn load<B: #core::GpuBackend>(device: &#core::Device<B>) -> #core::Result<Kernels<B>> {
            load_with(device, #core::CompileOptions::new())
        }

        /// As [`load`], with defines and compiler options.
        ///
        /// # Errors
        /// As for [`load`].
        #[track_caller]
        pub fn load_with<B: #core::GpuBackend>(
            device: &#core::Device<B>,
            options: impl ::core::borrow::Borrow<#core::CompileOptions>,
        ) -> #core::Result<Kernels<B>> {
            #core::Module::compile_with(device, source(), options.borrow())
                .map(|module| Kernels(#core::__private::Loaded::new(module, #slots)))
        }
    }
}

fn bundled_loaders(input: &Input, path: &LitStr, slots: usize) -> Result<TokenStream> {
    let core = &input.core;
    let bytes = include_bytes(&origin::locate(path)?, path.span());
    Ok(quote! {
        static BUNDLE: &[u8] = #bytes;

        /// As [`load`], but takes the binaries from the embedded bundle where it has them.
        ///
        /// # Safety
        /// The bundle's binaries are loaded as they are, so it must be one that you trust.
        ///
        /// # Errors
        /// As for [`load`], which it falls back to if the bundle is stale or damaged.
        #[track_caller]
        pub unsafe fn load_bundled<B: #core::GpuBackend>(
            device: &#core::Device<B>,
        ) -> #core::Result<Kernels<B>> {
            unsafe { load_bundled_with(device, #core::CompileOptions::new()) }
        }

        /// As [`load_bundled`], with the defines and options that the bundle was built with.
        ///
        /// # Safety
        /// As for [`load_bundled`].
        ///
        /// # Errors
        /// As for [`load_bundled`].
        #[track_caller]
        pub unsafe fn load_bundled_with<B: #core::GpuBackend>(
            device: &#core::Device<B>,
            options: impl ::core::borrow::Borrow<#core::CompileOptions>,
        ) -> #core::Result<Kernels<B>> {
            unsafe { #core::Module::compile_bundled(device, source(), options.borrow(), BUNDLE) }
                .map(|module| Kernels(#core::__private::Loaded::new(module, #slots)))
        }
    })
}

fn include_bytes(path: &Path, span: Span) -> TokenStream {
    // A relative path would be taken from the folder of the user's `.rs` file.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let path = LitStr::new(&path.to_string_lossy(), span);
    quote!(::core::include_bytes!(#path))
}

/// Stable Rust lets a macro warn in one way only: by using something that is deprecated.
fn warning(message: &str, span: Span) -> TokenStream {
    let used = quote_spanned!(span=> UNTYPED);
    quote! {
        const _: () = {
            #[deprecated(note = #message)]
            const UNTYPED: () = ();
            #used
        };
    }
}
