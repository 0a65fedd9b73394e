//! Reads the type and the name out of a declaration.

use super::names::{Meaning, Names};
use super::words::{Word, Words};
use super::{Scalar, TemplateArgument, TemplateKind, TemplateParameter, Type, TypeKind};
use crate::conditions::Conditions;
use crate::lex::integer_value;

/// The most words in a type. It bounds the parser's recursion, and the depth of what it builds.
const MAX_WORDS: usize = 96;

/// The longest name, and the greatest weight of a type. It stops aliases from doubling each other.
pub(super) const MAX_BYTES: usize = 512;

/// The most parameters of a template that are told apart.
const MAX_TEMPLATE_PARAMETERS: usize = 64;

/// Specifiers that do not change how a value is passed.
const IGNORED: [&str; 22] = [
    "volatile",
    "__restrict__",
    "__restrict",
    "__grid_constant__",
    "register",
    "static",
    "extern",
    "\"C\"",
    "\"C++\"",
    "inline",
    "mutable",
    "constinit",
    "typedef",
    "typename",
    "struct",
    "class",
    "union",
    "enum",
    "__device__",
    "__constant__",
    "__managed__",
    "__extension__",
];

/// The keywords that combine into a built-in type.
const BUILT_IN: [&str; 11] = [
    "void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double",
    "__int128",
];

/// A name, if one is given, and its type.
pub(super) struct Declarator<'a> {
    pub name: Option<Word<'a>>,
    pub ty: Type,
}

/// What names mean at the place of a declaration.
#[derive(Clone, Copy)]
pub(super) struct TypeParser<'s> {
    pub names: &'s Names,
    pub conditions: &'s Conditions,
    pub template: &'s [TemplateParameter],
}

impl TypeParser<'_> {
    /// Reads one type and its name, such as a parameter. What is not understood is `Unknown`.
    pub fn declaration<'a>(&self, words: &[Word<'a>]) -> Declarator<'a> {
        let parsed = self.specifiers(words).and_then(|(base, end)| declarator(base, &words[end..]));
        parsed.unwrap_or_else(|| Declarator { name: None, ty: unknown(words) })
    }

    /// Reads `base a = 1, *b[2]`. The type may instead have been `defined` just before `words`.
    pub fn declarators<'a>(
        &self,
        defined: Option<Type>,
        words: &[Word<'a>],
    ) -> Vec<Declarator<'a>> {
        let specified = defined.map(|base| (base, 0)).or_else(|| self.specifiers(words));
        let Some((base, end)) = specified else {
            return vec![Declarator { name: None, ty: unknown(words) }];
        };
        let read = |piece: &[Word<'a>]| {
            let initializer = piece.outer().find(|index| matches!(piece.text(*index), "=" | "{"));
            let piece = &piece[..initializer.unwrap_or(piece.len())];
            declarator(base.clone(), piece).unwrap_or(Declarator { name: None, ty: unknown(piece) })
        };
        words[end..].split_commas().into_iter().map(read).collect()
    }

    /// Reads the parameters between the angle brackets after `template`.
    pub fn template_parameters(&self, words: &[Word<'_>]) -> Vec<TemplateParameter> {
        let pieces = words.split_commas();
        if pieces.len() > MAX_TEMPLATE_PARAMETERS {
            return vec![TemplateParameter::OTHER];
        }
        let mut parameters = Vec::new();
        for piece in pieces {
            let (declared, default) = piece.split_default();
            let (name, kind) = match (declared.text(0), declared.len()) {
                _ if declared.has("...") || declared.has("template") => (None, TemplateKind::Other),
                ("typename" | "class", 1 | 2) => (declared.get(1).copied(), TemplateKind::Type),
                _ => {
                    let value = TypeParser { template: &parameters, ..*self }.declaration(declared);
                    (value.name, TemplateKind::Value(value.ty.decayed()))
                }
            };
            let name = name.map(|name| name.text.to_owned());
            parameters.push(TemplateParameter { name, kind, default });
        }
        parameters
    }

    /// Reads what stands before the first `*` or name, and gives the index after it.
    fn specifiers(&self, words: &[Word<'_>]) -> Option<(Type, usize)> {
        let words = &words[..words.len().min(MAX_WORDS)];
        let mut keywords = Vec::new();
        let mut named = None;
        let mut is_const = false;
        let mut index = words.after_attributes(0);
        loop {
            let text = words.text(index);
            let mut end = index + 1;
            if matches!(text, "const" | "constexpr") {
                is_const = true;
            } else if BUILT_IN.contains(&text) {
                keywords.push(text);
            } else if !IGNORED.contains(&text) {
                let starts_name = words.is_name(index) || text == "::";
                if !starts_name || named.is_some() || !keywords.is_empty() {
                    break;
                }
                let (ty, length) = self.named_type(&words[index..])?;
                (named, end) = (Some(ty), index + length);
            }
            index = words.after_attributes(end);
        }
        let mut ty = match named {
            Some(named) => Some(named).filter(|_| keywords.is_empty())?,
            None => Type::new(built_in(&keywords).or_else(|| {
                (!keywords.is_empty()).then(|| TypeKind::Unknown(keywords.join(" ")))
            })?),
        };
        if is_const {
            ty.make_const();
        }
        (ty.weight() <= MAX_BYTES).then_some((ty, index))
    }

    /// Reads `a::b<arguments>`, and gives its length in words.
    fn named_type(&self, words: &[Word<'_>]) -> Option<(Type, usize)> {
        let (name, mut end) = qualified_name(words)?;
        let mut arguments = Vec::new();
        if words.text(end) == "<" {
            let close = words.after_angles(end).ok()?;
            let pieces = words[end + 1..close - 1].split_commas();
            arguments = pieces.into_iter().map(|piece| self.template_argument(piece)).collect();
            end = close;
        }
        if words.text(end) == "::" {
            end += qualified_name(&words[end..])?.1;
            return Some((unknown(&words[..end]), end));
        }
        (name.len() <= MAX_BYTES).then(|| (self.resolve(&name, arguments, &words[..end]), end))
    }

    fn template_argument(&self, words: &[Word<'_>]) -> TemplateArgument {
        if let Some(value) = literal(words) {
            return TemplateArgument::Integer(value);
        }
        match self.declaration(words) {
            Declarator { name: None, ty } if !matches!(ty.kind, TypeKind::Unknown(_)) => {
                TemplateArgument::Type(ty)
            }
            _ => TemplateArgument::Expression(words.spell()),
        }
    }

    /// The type that `name<arguments>`, spelled by `words`, stands for.
    fn resolve(&self, name: &str, arguments: Vec<TemplateArgument>, words: &[Word<'_>]) -> Type {
        let first = name.split("::").next();
        if let Some(parameter) = self.template.iter().find(|it| it.name.as_deref() == first) {
            let is_plain = parameter.kind == TemplateKind::Type && words.len() == 1;
            let plain = is_plain.then(|| Type::new(TypeKind::Parameter(name.to_owned())));
            return plain.unwrap_or_else(|| unknown(words));
        }
        let written = name.trim_start_matches("::");
        let standard = written.trim_start_matches("cuda::").trim_start_matches("std::");
        // A source's own `typedef` of `size_t` can only repeat the prelude's.
        let meaning = self.names.look_up(name).filter(|_| standard != "size_t");
        match (meaning, Scalar::named(standard)) {
            _ if words[0].is_macro => Type::new(TypeKind::External(written.to_owned(), arguments)),
            (Some(Meaning::Declared(name)), _) => {
                Type::new(TypeKind::Declared(name.clone(), arguments))
            }
            (Some(Meaning::Alias(ty, branch)), _)
                if self.conditions.covers(*branch, words[0].offset) =>
            {
                match &ty.kind {
                    _ if arguments.is_empty() => ty.clone(),
                    // `using gpu::Span;` names the template itself.
                    TypeKind::External(name, _) => {
                        Type::new(TypeKind::External(name.clone(), arguments))
                    }
                    TypeKind::Declared(name, _) => {
                        Type::new(TypeKind::Declared(name.clone(), arguments))
                    }
                    _ => unknown(words),
                }
            }
            (_, Some(scalar)) => Type::new(TypeKind::Scalar(scalar)),
            _ => Type::new(TypeKind::External(written.to_owned(), arguments)),
        }
    }
}

impl TemplateParameter {
    /// Stands for parameters that were not understood.
    pub(super) const OTHER: Self = Self { name: None, kind: TemplateKind::Other, default: None };
}

/// Reads `a::b::c`, and gives its length in words.
pub(super) fn qualified_name(words: &[Word<'_>]) -> Option<(String, usize)> {
    let mut end = usize::from(words.text(0) == "::");
    words.is_name(end).then_some(())?;
    end += 1;
    while words.text(end) == "::" && words.is_name(end + 1) {
        end += 2;
    }
    Some((words[..end].iter().map(|word| word.text).collect(), end))
}

/// Applies to `ty` the stars before a name and the extents after it.
fn declarator<'a>(mut ty: Type, words: &[Word<'a>]) -> Option<Declarator<'a>> {
    (words.len() <= MAX_WORDS).then_some(())?;
    let mut index = words.after_attributes(0);
    loop {
        match words.text(index) {
            "*" => ty = ty.pointer_to(),
            "&" | "&&" => ty = Type::new(TypeKind::Unknown(format!("{ty}&"))),
            "const" => ty.make_const(),
            text if IGNORED.contains(&text) => {}
            _ => break,
        }
        index = words.after_attributes(index + 1);
    }
    let nested = (words.text(index) == "(").then(|| words.inside(index));
    let name = words.get(index).copied().filter(Word::is_name);
    if nested.is_some() || name.is_some() {
        index = words.after_attributes(words.after(index));
    }
    let mut extents = Vec::new();
    while words.text(index) == "[" {
        extents.push(literal(words.inside(index)));
        index = words.after_attributes(words.after(index));
    }
    ty = extents.into_iter().rev().fold(ty, Type::array_of);
    if nested.is_some() && words.text(index) == "(" {
        ty = Type::new(TypeKind::Unknown(format!("{ty}({})", words.inside(index).spell())));
        index = words.after(index);
    }
    match nested {
        _ if index < words.len() => None,
        Some(nested) if matches!(nested.text(0), "*" | "&") => declarator(ty, nested),
        Some(_) => None,
        None => Some(Declarator { name, ty }),
    }
}

fn built_in(keywords: &[&str]) -> Option<TypeKind> {
    let has = |keyword| keywords.contains(&keyword);
    let by_sign = |signed, unsigned| if has("unsigned") { unsigned } else { signed };
    Some(TypeKind::Scalar(match keywords {
        [] => return None,
        ["void"] => return Some(TypeKind::Void),
        [only @ ("bool" | "char" | "float" | "double")] => Scalar::named(only)?,
        _ if ["void", "bool", "float", "double"].into_iter().any(has) => return None,
        _ if has("char") => by_sign(Scalar::I8, Scalar::U8),
        _ if has("short") => by_sign(Scalar::I16, Scalar::U16),
        _ if has("long") => by_sign(Scalar::I64, Scalar::U64),
        _ if has("__int128") => by_sign(Scalar::I128, Scalar::U128),
        _ => by_sign(Scalar::I32, Scalar::U32),
    }))
}

/// The value of words that are one integer literal.
fn literal(words: &[Word<'_>]) -> Option<u64> {
    integer_value(words.text(0)).filter(|_| words.len() == 1)
}

pub(super) fn unknown(words: &[Word<'_>]) -> Type {
    Type::new(TypeKind::Unknown(words.spell()))
}
