//! Reads the definitions of structs, classes, unions and enums.

use std::collections::HashMap;

use super::constants::evaluate;
use super::declaration::{Declaration, Header, starts_with_call};
use super::names::Meaning;
use super::type_parser::{MAX_BYTES, qualified_name, unknown};
use super::words::{Word, Words};
use super::{Enum, Member, Scanner, Struct, TemplateParameter, Type, TypeKind};
use crate::conditions::Branch;
use crate::lex::integer_value;

/// The parts of `struct Tag : Base { .. }`, or of `struct Tag` with nothing after it.
struct Head<'a> {
    keyword: Word<'a>,
    tag: Option<String>,
    is_specialisation: bool,
    /// Whether bases, or a macro that is not known, stand before the body.
    has_extras: bool,
    /// The index of the `{`, or the end of the words.
    body: usize,
}

impl<'a> Head<'a> {
    fn find(words: &[Word<'a>]) -> Option<Self> {
        let is_keyword = |text| matches!(text, "struct" | "class" | "union" | "enum");
        let start = words.outer().find(|index| is_keyword(words.text(*index)))?;
        let mut index = start + 1 + usize::from(is_keyword(words.text(start + 1)));
        index = words.after_attributes(index);
        let (tag, length) = qualified_name(words.tail(index)).unzip();
        index += length.unwrap_or(0);
        let is_specialisation = words.text(index) == "<";
        if is_specialisation {
            index = words.after_angles(index).ok()?;
        }
        index += usize::from(words.text(index) == "final");
        let has_extras = words.text(index) == ":";
        if has_extras {
            index = words.find("{").unwrap_or(words.len());
        }
        let keyword = words[start];
        matches!(words.text(index), "{" | "").then_some(Self {
            keyword,
            tag,
            is_specialisation,
            has_extras,
            body: index,
        })
    }
}

impl Scanner<'_> {
    /// Takes in the struct or enum that a declaration defines or announces, if any. Gives its type
    /// and the words after it, which declare things of that type.
    pub(super) fn record<'w, 'a>(
        &mut self,
        declaration: &Declaration<'w, 'a>,
    ) -> Option<(Type, &'w [Word<'a>])> {
        let words = declaration.words;
        let head = Head::find(words).filter(|_| !words.has("friend"))?;
        let rest = &words[words.after(head.body)..];
        // C names a struct by its `typedef`, and so does the Rust side.
        let alias = (words.has("typedef") && rest.is_name(0) && matches!(rest.text(1), "" | ","))
            .then(|| rest.text(0));
        let Some(name) = alias.or(head.tag.as_deref()).filter(|name| name.len() <= MAX_BYTES)
        else {
            return Some((unknown(&words[..head.body]), rest));
        };
        let qualified = self.names.qualify(name);
        let is_defined = head.body < words.len();
        if is_defined || self.names.look_up(name).is_none() {
            for name in alias.into_iter().chain(head.tag.as_deref()) {
                self.names.declare(name, Meaning::Declared(qualified.clone()));
            }
        }
        if is_defined && head.keyword.text == "enum" {
            let base = words[..head.body].find(":").map(|colon| &words[colon + 1..head.body]);
            self.found.enums.push(Enum {
                name: qualified.clone(),
                underlying: base.map(|base| self.type_parser(&[]).declaration(base).ty),
                enumerators: enumerators(words.inside(head.body), head.keyword.branch),
                is_conditional: head.keyword.is_conditional(),
            });
        } else if is_defined {
            let definition = self.read_struct(name, &head, declaration);
            self.add_struct(definition);
        }
        let mut ty = Type::new(TypeKind::Declared(qualified, Vec::new()));
        ty.is_const = words[..head.body].has("const");
        Some((ty, rest))
    }

    fn read_struct(&mut self, name: &str, head: &Head<'_>, whole: &Declaration<'_, '_>) -> Struct {
        let body = whole.words.inside(head.body);
        let mut definition = Struct {
            name: self.names.qualify(name),
            template: self.template_of(whole),
            alignment: alignment(&whole.words[..head.body])
                .or_else(|| alignment(whole.words.tail(whole.words.after(head.body)))),
            members: Vec::new(),
            is_complete: !head.has_extras
                && !head.is_specialisation
                && head.keyword.text != "union",
            is_conditional: head.keyword.is_conditional(),
        };
        if !self.names.enter(name) {
            definition.is_complete = false;
            return definition;
        }
        let tag = head.tag.as_deref().unwrap_or(name);
        let mut is_public = head.keyword.text != "class";
        let mut rest = body;
        while !rest.is_empty() {
            if matches!(rest.text(0), "public" | "private" | "protected") && rest.text(1) == ":" {
                definition.is_complete &= rest[0].branch == head.keyword.branch;
                is_public = rest.text(0) == "public";
                rest = &rest[2..];
                continue;
            }
            let member = Declaration::take(&mut rest);
            match self.data_members(&member, tag, &definition.template) {
                Some(members) if members.is_empty() => {}
                Some(members) if is_public => {
                    definition.is_complete &= member.words.is_all_in(head.keyword.branch);
                    definition.members.extend(members);
                }
                _ => definition.is_complete = false,
            }
        }
        self.names.leave();
        definition
    }

    /// The data members that one declaration in the struct `tag` adds; `None` if that is not sure.
    fn data_members(
        &mut self,
        member: &Declaration<'_, '_>,
        tag: &str,
        template: &[TemplateParameter],
    ) -> Option<Vec<Member>> {
        let words = member.words;
        let is_known_call = [tag, "static_assert", "operator"].contains(&words.text(0));
        if words.has("virtual") || (starts_with_call(words) && !is_known_call) {
            return None;
        }
        if words.has("__global__") && words.has("friend") {
            self.befriended_kernel(member);
        }
        let is_no_data = member.is_function || words.has("static") || words.has("friend");
        if is_no_data || words.is_empty() || !matches!(member.header, Header::None) {
            return Some(Vec::new());
        }
        // What a template nests has no name without the template's arguments.
        let (defined, rest) = if template.is_empty() { self.record(member) } else { None }.unzip();
        if words.has("typedef") || words.text(0) == "using" {
            if template.is_empty() {
                self.alias(member, defined, rest.unwrap_or(words));
            }
            return Some(Vec::new());
        }
        let is_anonymous = matches!(&defined, Some(Type { kind: TypeKind::Unknown(_), .. }));
        let declarators = self.type_parser(template).declarators(defined, rest.unwrap_or(words));
        if declarators.is_empty() {
            return (words.has("enum") || (rest.is_some() && !is_anonymous)).then(Vec::new);
        }
        let members = declarators.into_iter().map(|declarator| {
            let name = declarator.name.filter(|name| !name.is_macro)?;
            let is_reference =
                matches!(&declarator.ty.kind, TypeKind::Unknown(text) if text.ends_with('&'));
            (!is_reference).then(|| Member { name: name.text.to_owned(), ty: declarator.ty })
        });
        members.collect()
    }

    /// A friend belongs to the namespace around its struct, and so has that namespace's name.
    fn befriended_kernel(&mut self, member: &Declaration<'_, '_>) {
        let lists = self.found.parameter_lists.len();
        self.kernel(&Declaration { header: Header::Instantiation, ..*member });
        let struct_prefix = self.names.qualify("");
        if let Some(list) = self.found.parameter_lists.get_mut(lists)
            && let Some(name) = list.kernel.strip_prefix(&struct_prefix)
        {
            let outer = struct_prefix.trim_end_matches("::").rfind("::").map_or(0, |end| end + 2);
            list.kernel = format!("{}{name}", &struct_prefix[..outer]);
        }
    }

    fn add_struct(&mut self, definition: Struct) {
        let Some(&index) = self.struct_indices.get(&definition.name) else {
            self.struct_indices.insert(definition.name.clone(), self.found.structs.len());
            return self.found.structs.push(definition);
        };
        let earlier = &mut self.found.structs[index];
        earlier.is_complete &= definition.is_complete && definition.members == earlier.members;
        earlier.is_conditional &= definition.is_conditional;
    }
}

/// The argument of the first attribute among `words` that sets an alignment, if it is a literal.
fn alignment(words: &[Word<'_>]) -> Option<u64> {
    const NAMES: [&str; 5] =
        ["alignas", "__align__", "__builtin_align__", "aligned", "__aligned__"];
    let at = words.iter().position(|word| NAMES.contains(&word.text))?;
    let argument = words.inside(at + 1);
    integer_value(argument.text(0)).filter(|_| argument.len() == 1)
}

/// Nothing checks these values later, so a macro or an `#if` among them makes them unknown.
fn enumerators(body: &[Word<'_>], branch: Branch) -> Option<Vec<(String, i128)>> {
    body.iter().all(|word| word.branch == branch && !word.is_macro).then_some(())?;
    let (mut list, mut known, mut next) = (Vec::new(), HashMap::new(), 0);
    for piece in body.split(|word| word.text == ",").filter(|piece| !piece.is_empty()) {
        let words: Vec<_> = piece.iter().map(|word| word.text).collect();
        let value = match words[1..] {
            _ if !piece.is_name(0) => return None,
            [] => next,
            ["=", ref expression @ ..] => evaluate(expression, &known)?,
            _ => return None,
        };
        known.insert(words[0].to_owned(), value);
        list.push((words[0].to_owned(), value));
        next = value + 1;
    }
    Some(list)
}
