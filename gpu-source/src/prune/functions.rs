//! What makes a function needed.
//!
//! A function with no `__device__` is kept if its name is, as kernels may call one. If its body is
//! plainly the host's, it keeps only its heading: a kernel that does call it then fails to link,
//! and never gets another overload in its place.

use super::declaration::Declaration;
use super::graph::Need;
use super::outline::{Class, Outline, Part};

impl<'w> Outline<'_, 'w> {
    pub(super) fn function(&mut self, declaration: &Declaration, class: Option<Class<'w>>) {
        let words = self.words;
        let has = |word| declaration.has(words, word);
        let is_for_device = has("__global__") || has("__device__");
        let (head, all) = (declaration.head(), declaration.words.clone());
        let body = head.end..all.end;
        let owner = class.map(|class| class.name).or_else(|| self.owner(declaration));
        let member = member_name(declaration, self.declared(declaration).last(), owner);
        // The function's own name says nothing of it, whatever its other overloads are.
        let are_others_for_host = self.names.is_host_function.remove(member);
        // NVRTC refuses a `__host__` function, but a class's layout depends on its virtual ones.
        let is_useless = !is_for_device
            && !has("virtual")
            && (has("__host__") || self.names.is_for_host(words, head.clone()));
        let has_host_body =
            !is_for_device && self.names.has_host_body(words, all.clone(), body.start);
        let is_settled = declaration.body.is_some() || is_for_device || is_useless;
        let is_for_host = is_settled.then_some(is_useless || has_host_body);
        let are_all_for_host = are_others_for_host.into_iter().chain(is_for_host).min();
        self.names.is_host_function.extend(are_all_for_host.map(|all| (member, all)));

        let reasons = match (class, owner) {
            _ if declaration.is_malformed => vec![Need::Root],
            _ if has("__global__") => self.kernel(declaration),
            _ if is_useless || declaration.is_instantiation(words) => Vec::new(),
            (None, Some(_)) if has_host_body => Vec::new(),
            (None, Some(class)) => vec![Need::Definition { class, member }],
            (Some(_), _) if member.is_empty() || has("virtual") || has("override") => {
                vec![Need::Root]
            }
            (Some(_), _) => self.declared(declaration).map(Need::Member).collect(),
            _ if declaration.operator.is_some() => self.operands(declaration),
            // Its class may be named through an alias.
            _ if is_for_device && declaration.is_qualified(words) => {
                self.declared(declaration).map(Need::Member).collect()
            }
            _ if is_for_device => self.declared(declaration).map(Need::Name).collect(),
            _ => self.declared(declaration).map(Need::Global).collect(),
        };
        let parent = class.map(|class| if has("static") { class.item } else { class.data });
        let item = self.graph.add(parent, reasons);
        let definition = class.map(|class| Need::Definition { class: class.name, member });
        self.graph.link(Need::Item(item), definition);

        let kept = if has_host_body { head } else { all };
        self.link(item, kept.clone(), &declaration.names);
        self.push(kept, item, !is_for_device);
        if has_host_body {
            let apart = self.graph.add(None, Vec::new());
            self.link(apart, body.clone(), &[]);
            self.parts.push(Part {
                words: body,
                item: apart,
                heading: Some(item),
                is_host_code: true,
            });
        }
    }

    /// A kernel's definition is always needed, and its other declarations are needed with it.
    fn kernel(&mut self, declaration: &Declaration) -> Vec<Need<'w>> {
        let names: Vec<_> = self.declared(declaration).collect();
        if declaration.body.is_none() {
            return names.iter().flat_map(|name| [Need::Kernel(name), Need::Name(name)]).collect();
        }
        self.has_kernels = true;
        self.graph.link(Need::Root, names.into_iter().map(Need::Kernel));
        vec![Need::Root]
    }

    /// What is used without its name, as an operator is, is needed with any class in its heading,
    /// or else always.
    pub(super) fn operands(&self, declaration: &Declaration) -> Vec<Need<'w>> {
        let (words, mut heading) = (self.words, declaration.head());
        // A kernel may use an operator's result and never name its type.
        if declaration.has(words, "__device__") || declaration.has(words, "constexpr") {
            heading.start = declaration.operator.unwrap_or(heading.start);
        }
        let is_class = |index: usize| self.names.classes.contains(words.text(index));
        let reason = |index: usize| match words.text(index + 1) {
            // The operand is a type in the class, such as an enumeration.
            "::" => (!is_class(index + 2)).then(|| Need::Name(words.text(index))),
            _ => Some(Need::Whole(words.text(index))),
        };
        let reasons: Vec<_> = heading.filter(|index| is_class(*index)).filter_map(reason).collect();
        if reasons.is_empty() { vec![Need::Root] } else { reasons }
    }

    /// The names of a declaration. A function has several if branches of an `#if` give its heading.
    pub(super) fn declared(&self, declaration: &Declaration) -> impl Iterator<Item = &'w str> {
        declaration.names.iter().map(|name| self.words.text(*name))
    }
}

/// The `name` of a function of `class`; empty for those that are called without one.
fn member_name<'w>(
    declaration: &Declaration,
    name: Option<&'w str>,
    class: Option<&str>,
) -> &'w str {
    name.filter(|name| declaration.operator.is_none() && class != Some(name)).unwrap_or_default()
}
