//! `twins = ..`: the Rust structs and enums for those of the source.
//!
//! They are ordinary types that derive `DeviceCopy`, so a launch checks their layout as it does
//! that of a type written by hand.

use std::collections::{BTreeMap, HashMap};

use gpu_source::Scan;
use gpu_source::scan::{Enum, Scalar, Struct, TemplateKind, Type, TypeKind};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Result};

use super::input::{Input, Twins};
use super::names::{Namespace, identifier, snake_case, unqualified};
use super::packing::{Packing, enum_integer};
use super::type_map::{TypeMap, Typed, Untyped, Uses, because, scalar_type};

/// The items for the twins that `input` asks for. `used` are the types that the methods name.
pub(super) fn generate(input: &Input, scan: &Scan, used: Uses) -> Result<Vec<TokenStream>> {
    let mut pending: Vec<(String, bool)> = match &input.twins {
        Twins::Used => used.into_iter().collect(),
        Twins::Listed(names) => {
            let with_use = |name: String| (name.clone(), used.get(&name) == Some(&true));
            let named = names.iter().map(|name| declared_name(scan, name).map(with_use));
            named.collect::<Result<_>>()?
        }
    };
    let mut items: BTreeMap<String, (bool, TokenStream)> = BTreeMap::new();
    while let Some((name, is_stored)) = pending.pop() {
        if items.get(&name).is_some_and(|(was_stored, _)| *was_stored || !is_stored) {
            continue;
        }
        let backend = Ident::new("B", Span::call_site());
        let mut twin = Twin { types: TypeMap::new(input, scan, &backend), name: &name, is_stored };
        let item = twin.item().map_err(|why| refusal(input, &name, why))?;
        let members = twin.types.uses.take().into_iter();
        let wanted = members.filter(|(name, _)| input.twins.has(name));
        pending.extend(wanted.map(|(name, is_item)| (name, is_item || is_stored)));
        items.insert(name, (is_stored, item));
    }
    Ok(items.into_values().map(|(_, item)| item).collect())
}

/// The qualified name of the struct or enum that the user listed as `name`.
fn declared_name(scan: &Scan, name: &Ident) -> Result<String> {
    let structs = scan.structs.iter().map(|it| &it.name);
    let mut declared = structs.chain(scan.enums.iter().map(|it| &it.name));
    let found = declared.find(|it| identifier(unqualified(it), name.span()) == *name);
    found.cloned().ok_or_else(|| Error::new(name.span(), "the source defines no such type"))
}

fn refusal(input: &Input, name: &str, why: Untyped) -> Error {
    let reason = match why {
        Untyped::Because(reason) => reason,
        Untyped::OnPurpose => "`types` leaves out one of its members".to_owned(),
    };
    let short = unqualified(name);
    let message = format!(
        "`{name}` gets no twin: {reason}. Write one and add `types = {{ {short} = RustType }}`, \
         or leave out what uses it with `types = {{ {short} = _ }}`"
    );
    Error::new(input.origin.literal().span(), message)
}

struct Twin<'a> {
    types: TypeMap<'a>,
    name: &'a str,
    /// Whether a buffer holds it, and so needs it to be `Pod`.
    is_stored: bool,
}

impl<'a> Twin<'a> {
    fn item(&mut self) -> Typed {
        let (input, scan, name) = (self.types.input, self.types.scan, self.name);
        let ident = identifier(unqualified(name), input.origin.literal().span());
        let mut enums = scan.enums.iter().filter(|it| it.name == name);
        let definition = match (scan.structs.iter().find(|it| it.name == name), enums.next()) {
            (Some(definition), _) => self.structure(definition, &ident)?,
            (None, Some(first)) if enums.all(|other| other == first) => {
                self.enumeration(first, &ident)?
            }
            (None, Some(_)) => return because("its definition depends on an `#if`".to_owned()),
            (None, None) => return because("the scan finds no definition of it".to_owned()),
        };
        let (core, docs) = (&input.core, format!("The twin of the C++ type `{name}`."));
        let shared = input.shared_attributes();
        Ok(quote! {
            #(#shared)*
            #[doc = #docs]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
            #[derive(#core::DeviceCopy)]
            #[device_copy(crate = #core)]
            #[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case)]
            #[allow(clippy::upper_case_acronyms, clippy::enum_variant_names)]
            #definition
        })
    }

    fn structure(&mut self, definition: &'a Struct, ident: &Ident) -> Typed {
        let Input { visibility, .. } = self.types.input;
        if !definition.is_complete || definition.members.is_empty() {
            return because(
                "it is empty or a union, or has a base, a bit-field, private data, a macro or an \
                 `#if`"
                    .to_owned(),
            );
        }
        let mut generics = Vec::new();
        for parameter in &definition.template {
            let (TemplateKind::Type, Some(name)) = (&parameter.kind, &parameter.name) else {
                return because("a template parameter is not a type".to_owned());
            };
            let generic = identifier(name, Span::call_site());
            self.types.generics.insert(name, generic.clone());
            generics.push(generic);
        }

        let gaps = Packing::new(&self.types, self.is_stored).gaps(definition);
        let (mut namespace, mut parameter_names) = (Namespace::default(), Namespace::default());
        let (mut fields, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (index, member) in definition.members.iter().enumerate() {
            let name = namespace.claim(&member.name);
            let ty = self.member(&member.ty, gaps.is_some())?;
            let parameter = parameter_names.claim(&snake_case(&member.name));
            fields.push(quote!(pub #name: #ty));
            parameters.push(quote!(#parameter: #ty));
            values.push(quote!(#name: #parameter));
            if let Some(&gap) = gaps.as_ref().map(|gaps| &gaps[index]).filter(|gap| **gap != 0) {
                let (name, gap) = (format_ident!("padding_{index}"), Literal::u64_unsuffixed(gap));
                fields.push(quote!(pub #name: [u8; #gap]));
                values.push(quote!(#name: [0; #gap]));
            }
        }
        let (name, shared) = (self.name, self.types.input.shared_attributes());
        let cpp_name = generics.is_empty().then(|| quote!(#[device_copy(name = #name)]));
        let pod = gaps.map(|_| quote!(#[derive(::core::cmp::PartialEq)] #[device_copy(pod)]));
        let alignment = definition.alignment.map(Literal::u64_unsuffixed).into_iter();
        Ok(quote! {
            #cpp_name
            #pod
            #[repr(C #(, align(#alignment))*)]
            #visibility struct #ident<#(#generics),*> { #(#fields),* }

            #(#shared)*
            #[allow(dead_code, non_camel_case_types, clippy::too_many_arguments)]
            #[allow(clippy::redundant_field_names)]
            impl<#(#generics),*> #ident<#(#generics),*> {
                /// The value with these members, in the order of the C++ type's.
                pub const fn new(#(#parameters),*) -> Self {
                    Self { #(#values),* }
                }
            }
        })
    }

    /// A kernel may write any bytes, so a `Pod` struct holds flags and enums as integers.
    fn member(&self, ty: &Type, is_pod: bool) -> Typed {
        match &ty.kind {
            TypeKind::Array(item, Some(extent)) => {
                let (item, extent) = (self.member(item, is_pod)?, Literal::u64_unsuffixed(*extent));
                Ok(quote!([#item; #extent]))
            }
            TypeKind::Scalar(Scalar::Bool) if is_pod => Ok(quote!(u8)),
            TypeKind::Declared(name, _) if is_pod => {
                let named = self.types.value(ty)?;
                let definition = self.types.scan.enums.iter().find(|it| it.name == *name);
                Ok(definition.and_then(enum_integer).map_or(named, scalar_type))
            }
            _ => self.types.value(ty),
        }
    }

    fn enumeration(&self, definition: &Enum, ident: &Ident) -> Typed {
        let Input { visibility, .. } = self.types.input;
        let enumerators = definition.enumerators.as_ref().filter(|list| !list.is_empty());
        let (Some(enumerators), Some(integer)) = (enumerators, enum_integer(definition)) else {
            return because(
                "it is empty, or its values or its integer type are not plain enough to be sure of"
                    .to_owned(),
            );
        };
        // Rust gives a value to one variant only, so its other names become constants.
        let (mut variants, mut synonyms) = (Vec::new(), Vec::new());
        let (mut namespace, mut first_names) = (Namespace::default(), HashMap::new());
        for (name, value) in enumerators {
            let name = namespace.claim(name);
            let first = first_names.entry(value).or_insert_with(|| name.clone());
            let value = Literal::i128_unsuffixed(*value);
            match *first == name {
                true => variants.push(quote!(#name = #value)),
                false => synonyms.push(quote!(pub const #name: Self = Self::#first;)),
            }
        }
        let integer = scalar_type(integer);
        let (name, shared) = (self.name, self.types.input.shared_attributes());
        Ok(quote! {
            #[derive(::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash)]
            #[device_copy(name = #name)]
            #[repr(#integer)]
            #visibility enum #ident { #(#variants),* }

            #(#shared)*
            #[allow(dead_code, missing_docs, non_upper_case_globals)]
            impl #ident { #(#synonyms)* }
        })
    }
}
