//! What a stretch of words asks for, and whether only the host could give it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::graph::Need;
use super::headers::Supplied;
use super::words::Words;

/// Keywords that a name may follow without being declared.
const BEFORE_EXPRESSIONS: [&str; 9] =
    ["return", "else", "case", "do", "new", "delete", "sizeof", "using", "throw"];

/// Namespaces of which a device has only the part that anygpu supplies.
const LIBRARIES: [&str; 6] = ["std", "thrust", "cub", "boost", "at", "torch"];

const HOST_NAMES: [&str; 22] = [
    "FILE", "stderr", "stdout", "fprintf", "sprintf", "snprintf", "fopen", "fflush", "exit",
    "rand", "getenv", "calloc", "strlen", "strcmp", "timeval", "cout", "cerr", "endl", "ostream",
    "istream", "ofstream", "ifstream",
];

/// The host's libraries, whose names go on with a capital letter.
const HOST_PREFIXES: [&str; 13] = [
    "cuda",
    "cu",
    "cublas",
    "cufft",
    "curand",
    "cusparse",
    "cusolver",
    "cudnn",
    "nccl",
    "hip",
    "MPI_",
    "gl",
    "checkCuda",
];

/// What is known of the names so far.
#[derive(Default)]
pub(super) struct Names<'w> {
    /// The words of the built-in headers that the source gets.
    pub supplied: Supplied,
    /// The source's own, outside its functions.
    pub declared: HashSet<&'w str>,
    pub types: HashSet<&'w str>,
    pub classes: HashSet<&'w str>,
    /// Whether the latest type of each name holds one of the host's.
    pub is_host_type: HashMap<&'w str, bool>,
    /// Whether every function of each name is plainly the host's.
    pub is_host_function: HashMap<&'w str, bool>,
}

impl<'w> Names<'w> {
    /// What the words in `range` ask for, less the names that are `declared` there.
    pub fn needs(
        &self,
        words: &Words<'w>,
        range: Range<usize>,
        declared: &[usize],
    ) -> Vec<Need<'w>> {
        let (mut needs, mut locals) = (Vec::new(), HashSet::new());
        for index in range.filter(|it| words.is_name(*it) && declared.binary_search(it).is_err()) {
            let (name, next) = (words.text(index), words.text(index + 1));
            needs.push(Need::Member(name));
            // A `->` after `)` may lead a return type.
            let may_be_result = words.before(index) == "->" && self.types.contains(name);
            if words.is_member(index) && !may_be_result {
                continue;
            }
            if self.is_being_declared(words, index) {
                locals.insert(name);
            }
            needs.push(Need::Name(name));
            if next != "::" {
                needs.push(Need::Whole(name));
            }
            if !locals.contains(name) || next == "(" || words.before(index) == "::" {
                needs.push(Need::Global(name));
            }
        }
        needs
    }

    /// Whether the name at `index` follows a type.
    fn is_being_declared(&self, words: &Words<'w>, index: usize) -> bool {
        let before = index.wrapping_sub(1);
        if words.is_name(before) {
            return !BEFORE_EXPRESSIONS.contains(&words.text(before));
        }
        let stars = (0..index).rev().take(3).take_while(|it| matches!(words.text(*it), "*" | "&"));
        let ty = stars.last().map(|star| star.wrapping_sub(1));
        ty.is_some_and(|ty| words.is_type_word(ty) || self.types.contains(words.text(ty)))
    }

    /// Whether `range` has a launch, or a name that no device has. Not all such names are known.
    pub fn is_for_host(&self, words: &Words<'w>, range: Range<usize>) -> bool {
        self.has_host_body(words, range.clone(), range.start)
    }

    /// The same for the words of `range` from `body` on, which see the names declared before them.
    pub fn has_host_body(&self, words: &Words<'w>, mut range: Range<usize>, body: usize) -> bool {
        let mut locals = HashSet::new();
        range.any(|index| {
            let (word, next) = (words.text(index), words.text(index + 1));
            // A parameter with no name may be a type after `const` or `struct`.
            let may_be_type =
                words.before(index) == "const" || words.is_class_key(index.wrapping_sub(1));
            let is_before_value = matches!(next, "," | ")" | "=" | ";" | "[" | "(");
            if is_before_value && !may_be_type && self.is_being_declared(words, index) {
                locals.insert(word);
            }
            match word {
                _ if index < body => false,
                "<<" => words.is_launch(index),
                "throw" => next != "(",
                "try" => true,
                _ if !words.is_name(index) || words.is_member(index) => false,
                _ if next == "::" => {
                    LIBRARIES.contains(&word) && !self.is_known(words.text(index + 2))
                }
                _ if self.is_host_type.get(word) == Some(&true) => true,
                _ if next == "(" && self.is_host_function.get(word) == Some(&true) => {
                    !self.supplied.contains(word)
                }
                _ if self.is_known(word) || locals.contains(word) => false,
                "vector" | "map" => next == "<",
                "string" => next == "&" || words.is_name(index + 1),
                _ => HOST_NAMES.contains(&word) || has_host_prefix(word),
            }
        })
    }

    pub fn is_known(&self, name: &str) -> bool {
        self.supplied.contains(name) || self.declared.contains(name)
    }
}

fn has_host_prefix(name: &str) -> bool {
    let rests = HOST_PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix));
    rests.into_iter().any(|rest| rest.starts_with(char::is_uppercase))
}
