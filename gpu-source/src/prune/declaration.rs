//! Finds where a declaration ends and what it names, without knowing any type.

use std::ops::Range;

use super::words::Words;

/// Words whose parentheses hold neither parameters nor a name.
const ATTRIBUTES: &str = "__attribute__ __attribute __declspec __launch_bounds__ __maxnreg__ \
    __cluster_dims__ __align__ __builtin_align__ alignas _Alignas noexcept throw asm __asm __asm__ \
    decltype typeof __typeof__ requires explicit";

/// Words that no function's declaration has, whatever parentheses follow.
const NOT_FUNCTIONS: [&str; 6] =
    ["typedef", "using", "__constant__", "__managed__", "static_assert", "_Static_assert"];

/// The most words before the `{` of a namespace. It keeps the search for that short.
const MOST_NAMESPACE_WORDS: usize = 64;

/// One declaration of a namespace or a class. Each number is the index of a word.
#[derive(Default)]
pub(crate) struct Declaration {
    pub words: Range<usize>,
    /// The names that it declares, but for enumerators.
    pub names: Vec<usize>,
    /// The `struct`, `class`, `union` or `enum` of its type.
    pub class_key: Option<usize>,
    /// The `{` of the class or the enumeration that it defines.
    pub members: Option<usize>,
    /// The `:` before that class's bases.
    pub bases: Option<usize>,
    /// The `(` of its parameters, if it is a function or looks like one.
    pub parameters: Option<usize>,
    /// Where a function's body starts, or the initialisers of a constructor.
    pub body: Option<usize>,
    /// The word `operator`.
    pub operator: Option<usize>,
    /// Whether it runs on into device code where a `;` should have been.
    pub is_malformed: bool,
}

impl Declaration {
    /// Reads the declaration that `range` starts with, which has at least one word.
    pub fn read(words: &Words<'_>, range: Range<usize>) -> Self {
        let mut found = Self::default();
        let (mut index, mut is_in_value, mut is_in_result) = (range.start, false, false);
        // Where `a < b` keeps a template's header from closing, its defaults are not initialisers.
        let is_header_open = words.text(index) == "template"
            && words.text(index + 1) == "<"
            && words.after(index + 1) == index + 2;
        while index < range.end {
            let mut next = words.after(index);
            match words.text(index) {
                ";" => {
                    (index, found.body) = (next, None);
                    break;
                }
                "," if found.body.is_none() => is_in_value = false,
                "__global__" | "__device__" | "__constant__" if is_in_value => {
                    found.is_malformed |= !matches!(words.before(index), "]" | "__host__");
                }
                _ if is_in_value => {}
                "=" => is_in_value = !is_header_open || found.parameters.is_some(),
                "{" if index == range.start || found.opens_body(words, index) => {
                    found.body.get_or_insert(index);
                    index = next;
                    break;
                }
                "{" if found.class_key.is_some() && found.parameters.is_none() => {
                    found.members.get_or_insert(index);
                }
                "->" => is_in_result = true,
                _ if found.body.is_some() || is_in_result => {}
                ":" if found.parameters.is_some() => found.body = Some(index),
                ":" if found.class_key.is_some() => drop(found.bases.get_or_insert(index)),
                _ if found.bases.is_some() && found.members.is_none() => {}
                _ if words.is_class_key(index) => drop(found.class_key.get_or_insert(index)),
                "operator" => {
                    found.operator = Some(index);
                    let rest = index + 2..range.end;
                    let mut ends =
                        words.outer(rest).filter(|it| matches!(words.text(*it), "(" | ";"));
                    next = match words.text(index + 1) {
                        "(" | "[" => words.after(index + 1),
                        _ => ends.next().unwrap_or(range.end),
                    };
                    found.parameters = Some(next).filter(|it| words.text(*it) == "(");
                }
                word if words.text(next) == "(" && ATTRIBUTES.split(' ').any(|it| it == word) => {
                    next = words.after(next);
                }
                "(" if found.operator.is_none() => found.parentheses(words, index),
                _ if words.is_name(index) && !words.is_type_word(index) => found.name(words, index),
                _ => {}
            }
            index = next;
        }
        Self { words: range.start..index.min(range.end), ..found }
    }

    /// Whether the `{` at `index` is a function's, and not that of an initialiser such as `x{0}`.
    fn opens_body(&self, words: &Words<'_>, index: usize) -> bool {
        let follows_member = words.is_name(index.wrapping_sub(1)) || words.before(index) == ">";
        self.parameters.is_some() && !(self.body.is_some() && follows_member)
    }

    /// Takes in the name at `index`, if it is one that is declared.
    fn name(&mut self, words: &Words<'_>, index: usize) {
        let has_arguments = words.text(index + 1) == "<";
        let next = if has_arguments { words.after(index + 1) } else { index + 1 };
        let is_tag = words.is_class_key(index.wrapping_sub(1));
        let is_declared = match words.text(next) {
            _ if matches!(words.text(index), "template" | "final" | "override" | "noexcept") => {
                false
            }
            "(" => !is_nested_declarator(words, next),
            "," | ";" | "=" | "[" | "{" | ":" | "final" | "__attribute__" | "__align__" => true,
            "::" => false,
            // `struct Node* next` declares `next`, and so does `struct Node next`.
            _ => is_tag && words.text(next + 1) == "{",
        };
        if is_declared && self.operator.is_none() {
            self.names.push(index);
        }
    }

    fn parentheses(&mut self, words: &Words<'_>, open: usize) {
        if !is_nested_declarator(words, open) {
            // The list of `void (*call)(int)` is that of a variable's type.
            if words.before(open) != ")" {
                self.parameters = Some(open);
            }
            return;
        }
        let inside = words.outer(open + 1..words.after(open));
        let is_name = |index: &usize| words.is_name(*index) && !words.is_type_word(*index);
        self.names.extend(inside.clone().filter(is_name).last());
        // `void (*handler(int))(int)` is a function after all.
        self.parameters = self.parameters.or(inside.clone().find(|it| words.text(*it) == "("));
        if words.text(open + 2) == ")" {
            self.parameters = Some(open + 3).filter(|it| words.text(*it) == "(");
        }
    }

    /// Whether it is a function, or a variable whose initialiser looks like a function's parameters.
    pub fn is_function(&self, words: &Words<'_>) -> bool {
        let is_other = || NOT_FUNCTIONS.iter().any(|word| self.has(words, word));
        self.body.is_some() || (self.parameters.is_some() && !is_other())
    }

    /// Whether what looks like a function of `class` may be a field, as `ALIGNED(16) float x;` is.
    /// Dropping that would change the layout with no error.
    pub fn may_be_field(&self, words: &Words<'_>, class: &str) -> bool {
        let (Some(&first), Some(&last)) = (self.names.first(), self.names.last()) else {
            return false;
        };
        let has_no_type = first == self.words.start && words.text(first) != class;
        let has_later_name = Some(last) > self.parameters;
        self.body.is_none() && self.operator.is_none() && (has_no_type || has_later_name)
    }

    /// Whether it is an explicit instantiation, which no kernel needs of what it calls.
    pub fn is_instantiation(&self, words: &Words<'_>) -> bool {
        let start = self.words.start + usize::from(words.text(self.words.start) == "extern");
        words.text(start) == "template" && words.text(start + 1) != "<"
    }

    /// Whether its name follows a `::`.
    pub fn is_qualified(&self, words: &Words<'_>) -> bool {
        self.names.last().is_some_and(|name| words.before(*name) == "::")
    }

    /// The words up to the body or the members.
    pub fn head(&self) -> Range<usize> {
        self.words.start..self.body.or(self.members).unwrap_or(self.words.end)
    }

    /// Whether `word` stands in it outside all brackets.
    pub fn has(&self, words: &Words<'_>, word: &str) -> bool {
        let before_body = self.words.start..self.body.unwrap_or(self.words.end);
        words.outer(before_body).any(|index| words.text(index) == word)
    }
}

/// The end of what `range` starts with, if that frames declarations and is not one itself.
pub(crate) fn frame_end(words: &Words<'_>, range: Range<usize>) -> Option<usize> {
    let index = range.start;
    let end = match (words.text(index), words.text(index + 1)) {
        ("}" | ";", _) => index + 1,
        ("public" | "protected" | "private", ":") => index + 2,
        ("_Pragma" | "__pragma", "(") => words.after(index + 1),
        ("extern", "\"C\"" | "\"C++\"") if words.text(index + 2) == "{" => index + 3,
        ("namespace", _) | ("inline", "namespace") => {
            let is_end = |index: &usize| matches!(words.text(*index), "{" | "}" | "=" | ";");
            let end = words.outer(range.clone()).take(MOST_NAMESPACE_WORDS).find(is_end)?;
            (words.text(end) == "{").then_some(end + 1)?
        }
        _ => return None,
    };
    (end <= range.end).then_some(end)
}

/// Whether the parentheses at `open` hold a name, as in `void (*name)(int)`.
fn is_nested_declarator(words: &Words<'_>, open: usize) -> bool {
    let next = words.after(open);
    words.is_type_word(open.wrapping_sub(1))
        || words.text(open + 1) == "*"
        || words.text(next) == "("
        || (words.text(next) == "[" && words.text(next + 1) != "[")
}
