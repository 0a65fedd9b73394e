//! Reads the declarations of `__global__` functions.

use std::collections::HashMap;

use super::declaration::{Declaration, Header, opens_parameters};
use super::type_parser::qualified_name;
use super::words::{Word, Words};
use super::{Kernel, Origin, Parameter, ParameterList, Scanner, TemplateParameter, Type};
use crate::conditions::Branch;

impl Scanner<'_> {
    /// Takes in a declaration that has `__global__` among its words.
    pub(super) fn kernel(&mut self, declaration: &Declaration<'_, '_>) {
        let words = declaration.words;
        // Specifiers alone are one branch's start of the declaration that follows them.
        if !declaration.is_function && !declaration.has_semicolon && !words.has("{") {
            return self.note_read(words);
        }
        let Some(open) = parameter_list(words) else { return };
        let Some((name, name_word)) = name_before(&words[..open]) else { return };
        let is_renamable = name_word.is_written && !name.contains("::");
        let name = self.names.qualify(&name);
        self.note_read(&words[..open]);
        let list = words.inside(open);
        let void = list.first().filter(|first| first.text == "void" && list.len() == 1);
        let is_empty = list.is_empty() || void.is_some();
        if words[open].is_written && void.is_none_or(|void| void.is_written) {
            self.found.parameter_lists.push(ParameterList {
                kernel: name.clone(),
                name_offset: name_word.is_written.then_some(name_word.offset),
                offset: words[open].offset + 1,
                is_empty,
                void: void.map(|void| void.offset..void.offset + void.text.len()),
                macro_end: None,
            });
        }

        let header = match declaration.header {
            Header::Instantiation | Header::Template([]) => return,
            Header::Template(header) => header,
            Header::None | Header::Unclosed => &[],
        };
        let template = self.template_of(declaration);
        // A template may be only declared, and then defined by its specialisations.
        if declaration.has_semicolon && template.is_empty() {
            return;
        }
        let branch = name_word.branch;
        let parameters = if words[open].width == 1 {
            Err("its parameter list is not closed".to_owned())
        } else if !header.is_all_in(branch) || !words[open..words.after(open)].is_all_in(branch) {
            Err("its parameters depend on an `#if`".to_owned())
        } else {
            Ok(self.parameters(if is_empty { &[] } else { list }, &template))
        };
        let kernel = Kernel {
            name,
            location: self.source.locate(&name_word),
            template,
            parameters,
            is_conditional: name_word.is_conditional(),
            is_overloaded: false,
            origin: Origin::Written,
        };
        if is_renamable && !declaration.has_semicolon {
            self.definitions.push((kernel.clone(), name_word.offset + name_word.text.len()));
        }
        self.add_kernel(kernel, &name_word, !declaration.has_semicolon);
    }

    fn note_read(&mut self, words: &[Word<'_>]) {
        let markers = words.iter().filter(|word| word.marks_kernel);
        self.read_markers.extend(markers.map(|word| word.offset));
    }

    /// Lists each definition of an overloaded `name` as `name_overload1` and so on.
    pub(super) fn add_overloads(&mut self) {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for (kernel, name_end) in std::mem::take(&mut self.definitions) {
            if !self.found.kernels[self.kernel_entries[&kernel.name].index].is_overloaded {
                continue;
            }
            let count = counts.entry(kernel.name.clone()).or_default();
            *count += 1;
            let name = format!("{}_overload{count}", kernel.name);
            if !self.kernel_entries.contains_key(&name) {
                let origin = Origin::Overload { shared: kernel.name, name_end };
                // The name exists only in a unit that has the edit which gives it.
                self.found.kernels.push(Kernel { name, origin, is_conditional: true, ..kernel });
            }
        }
    }

    /// Ends a scan by listing the kernels that it has passed over.
    pub(super) fn note_unread_kernels(&mut self) {
        let markers = self.source.words.iter().filter(|word| word.marks_kernel);
        let unread = markers.filter(|word| !self.read_markers.contains(&word.offset));
        self.found.unread_kernels = unread.map(|word| self.source.locate(word)).collect();
        self.found.unread_kernels.dedup();
    }

    fn parameters(&self, list: &[Word<'_>], template: &[TemplateParameter]) -> Vec<Parameter> {
        let parser = self.type_parser(template);
        let read = |piece: &[Word<'_>]| {
            let (declared, default) = piece.split_default();
            let declarator = parser.declaration(declared);
            Parameter {
                name: declarator.name.map(|name| name.text.to_owned()),
                ty: declarator.ty.decayed(),
                default,
                location: self.source.locate(piece.first().unwrap_or(&list[0])),
            }
        };
        list.split_commas().into_iter().map(read).collect()
    }

    /// Adds a kernel, or reconciles it with the one that has its name.
    fn add_kernel(&mut self, mut kernel: Kernel, name: &Word<'_>, is_definition: bool) {
        let index = self.found.kernels.len();
        let entry = KernelEntry { index, branch: name.branch, is_definition };
        let Some(known) = self.kernel_entries.get_mut(&kernel.name) else {
            self.kernel_entries.insert(kernel.name.clone(), entry);
            return self.found.kernels.push(kernel);
        };
        let earlier = &mut self.found.kernels[known.index];
        if !known.is_definition {
            // Default arguments of a template stand on its first declaration only.
            for (parameter, declared) in kernel.template.iter_mut().zip(&earlier.template) {
                parameter.default = parameter.default.take().or(declared.default.clone());
            }
            *known = KernelEntry { index: known.index, ..entry };
            *earlier = kernel;
        } else if is_definition {
            earlier.is_conditional &= kernel.is_conditional;
            if !has_same_signature(earlier, &kernel) {
                let conditions = &self.source.conditions;
                earlier.is_overloaded |=
                    !name.is_conditional() || conditions.covers(known.branch, name.offset);
                earlier.parameters = Err(if earlier.is_overloaded {
                    format!("it is overloaded at {}", kernel.location)
                } else {
                    format!(
                        "another branch of an `#if` gives it other types at {}",
                        kernel.location
                    )
                });
            }
        }
    }
}

/// What is remembered of a kernel until another declaration has its name.
pub(super) struct KernelEntry {
    index: usize,
    branch: Branch,
    is_definition: bool,
}

fn has_same_signature(first: &Kernel, second: &Kernel) -> bool {
    let (Ok(left), Ok(right)) = (&first.parameters, &second.parameters) else { return false };
    first.template == second.template && left.iter().map(type_of).eq(right.iter().map(type_of))
}

fn type_of(parameter: &Parameter) -> &Type {
    &parameter.ty
}

/// The index of the `(` of the parameters. It is the last, since a macro may stand before the name.
fn parameter_list(words: &[Word<'_>]) -> Option<usize> {
    let head = words.outer().take_while(|index| !matches!(words.text(*index), "->" | "requires"));
    let last = head.filter(|index| words.text(*index) == "(").last()?;
    opens_parameters(words, last).then_some(last)
}

/// The name that `words` end with, less its template arguments, and its last word.
fn name_before<'a>(words: &[Word<'a>]) -> Option<(String, Word<'a>)> {
    let mut name = None;
    let mut index = 0;
    while index < words.len() {
        index = words.after_attributes(index);
        if words.text(index) == "<" {
            index = words.after_angles(index).ok()?;
        } else if words.text(index) == "void" {
            index += 1;
        } else if let Some((text, length)) = qualified_name(words.tail(index)) {
            index += length;
            name = Some((text, words[index - 1]));
        } else {
            index = words.after(index);
        }
    }
    name.filter(|(text, _)| text != "__global__")
}
