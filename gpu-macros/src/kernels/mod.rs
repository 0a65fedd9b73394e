//! `kernels!`: a module that embeds a kernel source and has a typed launcher for each kernel.
//!
//! The launchers go in an `impl` beside the module, not inside it. There they see the user's types
//! even in a function's body, whose items a module cannot name.

mod input;
mod launcher;
mod lengths;
mod methods;
mod names;
mod origin;
mod packing;
mod signatures;
mod twins;
mod type_map;

use std::path::Path;

use gpu_source::Source;
use gpu_source::scan::with_literal_extents;
use gpu_source::unit::{AS_CUDA, define_directives, warning_of_32_lanes};
pub(crate) use input::Input;
pub(crate) use lengths::lengths_first;
use methods::Methods;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Error, LitStr, Result};

pub(crate) fn expand(input: &Input) -> Result<TokenStream> {
    let Input { core, attributes, visibility, name, .. } = input;
    let span = input.origin.literal().span();
    let source = origin::read(input)?;
    let defines = define_directives(&defines(input)).map_err(|why| Error::new(span, why))?;
    let scan = signatures::scan_with(&defines, source.text());
    let text = defines + source.text();
    let Methods { backend, tokens: methods, more, uses, warnings } = Methods::new(input, &scan);
    let twins = match input.twins.is_empty() {
        true => Vec::new(),
        false => twins::generate(input, &gpu_source::scan(&with_literal_extents(&text)), uses)?,
    };

    let kernels = kernels_type(input, scan.kernels.len(), !more.is_empty());
    let loaders = loaders(input, &source);
    let bundled = input.bundle.as_ref().map(|path| bundled_loaders(input, path)).transpose()?;
    let warnings = warnings.iter().map(|message| warning(message, span));
    let lanes = input.as_cuda.is_none().then(|| lanes_warning(&text, span));
    // Naming a file to the compiler is what makes Cargo watch it.
    let watched = source.files().iter().map(|path| include_bytes(path, span));
    let implement = |ty: TokenStream, methods: TokenStream| {
        let shared = input.shared_attributes();
        quote! {
            #(#shared)*
            #[allow(non_snake_case, non_camel_case_types, private_interfaces, private_bounds)]
            #[allow(clippy::too_many_arguments)]
            impl<#backend: #core::GpuBackend> #name::#ty<#backend> {
                #methods
            }
        }
    };
    let methods = implement(quote!(Kernels), methods);
    let more = (!more.is_empty()).then(|| implement(quote!(MoreKernels), more));
    let has_docs = attributes.iter().any(|attribute| attribute.path().is_ident("doc"));
    let docs = (!has_docs).then(|| format!("The kernels of `{}`.", source.name())).into_iter();

    Ok(quote! {
        #(#[doc = #docs])*
        #(#attributes)*
        #visibility mod #name {
            #kernels
            #loaders
            #bundled
            #(const _: &[u8] = #watched;)*
            #(#warnings)*
            #lanes
        }

        #(#twins)*
        #methods
        #more
    })
}

/// The defines that the macro's arguments amount to.
fn defines(input: &Input) -> Vec<(String, String)> {
    let as_cuda = (input.as_cuda == Some(true)).then(|| (AS_CUDA.to_owned(), "1".to_owned()));
    input.defines.iter().cloned().chain(as_cuda).collect()
}

/// `Kernels`, and the private function that makes one.
fn kernels_type(input: &Input, slots: usize, has_more: bool) -> TokenStream {
    let core = &input.core;
    let loaded = quote!(#core::__private::Loaded);
    let more_field = has_more.then(|| quote!(MoreKernels<B>));
    let more_value = has_more.then(|| quote!(MoreKernels(loaded.clone())));
    // Behind `Deref`, a launcher gives way to a method of that name which a program adds itself.
    let more_type = has_more.then(|| {
        quote! {
            /// The launchers of overloads, of kernels that macros make, and of those that take
            /// textures or the types of CUDA's libraries. [`Kernels`] dereferences to it.
            pub struct MoreKernels<B: #core::GpuBackend>(pub(super) #loaded<B>);

            impl<B: #core::GpuBackend> ::core::fmt::Debug for MoreKernels<B> {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_tuple("MoreKernels").field(&self.0).finish()
                }
            }

            impl<B: #core::GpuBackend> ::core::ops::Deref for Kernels<B> {
                type Target = MoreKernels<B>;

                fn deref(&self) -> &MoreKernels<B> {
                    &self.1
                }
            }
        }
    });
    quote! {
        /// These kernels, loaded on one device. Clones share the module and its symbols.
        pub struct Kernels<B: #core::GpuBackend>(pub(super) #loaded<B>, #more_field);

        #more_type

        const SLOTS: usize = #slots;

        fn wrap<B: #core::GpuBackend>(loaded: &#loaded<B>) -> Kernels<B> {
            Kernels(loaded.clone(), #more_value)
        }

        impl<B: #core::GpuBackend> Kernels<B> {
            /// The module, which finds kernels and symbols by name.
            pub fn module(&self) -> &#core::Module<B> {
                self.0.module()
            }
        }

        impl<B: #core::GpuBackend> ::core::clone::Clone for Kernels<B> {
            fn clone(&self) -> Self {
                wrap(&self.0)
            }
        }

        impl<B: #core::GpuBackend> ::core::fmt::Debug for Kernels<B> {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_tuple("Kernels").field(self.module()).finish()
            }
        }
    }
}

fn loaders(input: &Input, source: &Source) -> TokenStream {
    let defines = defines(input).into_iter().map(|(name, value)| quote!((#name, #value)));
    let core = &input.core;
    let (name, text) = (source.name(), source.text());
    quote! {
        const DEFINES: &[(&str, &str)] = &[#(#defines),*];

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
            let options = #core::__private::with_defines(options.borrow(), DEFINES);
            #core::Module::compile_with(device, source(), &options)
                .map(|module| wrap(&#core::__private::Loaded::new(module, SLOTS)))
        }
    }
}

fn bundled_loaders(input: &Input, path: &LitStr) -> Result<TokenStream> {
    let core = &input.core;
    let bytes = include_bytes(&origin::locate(path)?, path.span());
    Ok(quote! {
        static BUNDLE: &[u8] = #bytes;

        /// As [`load`], but takes the binaries from the embedded bundle where it has them.
        ///
        /// # Safety
        /// The bundle's binaries are run as they are, so they must be what a compiler made of this
        /// source. Use only a bundle that you trust: its checksum shows damage, but not forgery.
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
        /// The bundle's binaries are run as they are, so they must be what a compiler made of this
        /// source. Use only a bundle that you trust: its checksum shows damage, but not forgery.
        ///
        /// # Errors
        /// As for [`load_bundled`].
        #[track_caller]
        pub unsafe fn load_bundled_with<B: #core::GpuBackend>(
            device: &#core::Device<B>,
            options: impl ::core::borrow::Borrow<#core::CompileOptions>,
        ) -> #core::Result<Kernels<B>> {
            let options = #core::__private::with_defines(options.borrow(), DEFINES);
            unsafe { #core::Module::compile_bundled(device, source(), &options, BUNDLE) }
                .map(|module| wrap(&#core::__private::Loaded::new(module, SLOTS)))
        }
    })
}

fn include_bytes(path: &Path, span: Span) -> TokenStream {
    // A relative path would be taken from the folder of the user's `.rs` file.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let path = LitStr::new(&path.to_string_lossy(), span);
    quote!(::core::include_bytes!(#path))
}

/// Stable Rust gives a macro no way to warn, so this uses something that is deprecated.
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

/// A warning if the source looks written for 32 lanes. It stays one under `deny(warnings)`, since
/// the program may be right, and compiled before there was such a warning. For that reason it is
/// an expectation that fails, and no deprecation, which a crate may forbid.
fn lanes_warning(text: &str, span: Span) -> Option<TokenStream> {
    let finding = warning_of_32_lanes(text)?.replacen("warning: ", "", 1);
    let message = format!(
        "{finding} Add `as_cuda = true` to `kernels!`, or `as_cuda = false` if the source is right \
         for warps of 64"
    );
    let unmet = quote_spanned!(span=> while_true);
    Some(quote! {
        #[warn(warnings, unfulfilled_lint_expectations)]
        const _: () = {
            #[expect(#unmet, reason = #message)]
            const _: () = ();
        };
    })
}
