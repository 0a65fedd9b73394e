//! Copies a function that waits into the kernel that calls it, so that its barriers and shuffles
//! become the kernel's own. Its variables get new names there.

use std::collections::HashMap;

use super::outline::{Function, callee};
use super::parse::parse;
use super::print::{Places, Printer};
use super::shuffle::comes_first;
use super::tree::{Attempt, BODY, Class, Kind, Tree, Variable, obstacle};
use super::unit::Unit;
use super::words::{ASSIGNMENTS, Span, Words};

const UNCLEAR: &str = "it waits in a function that the splitter cannot copy";

/// A call in a kernel, and the function that it surely calls.
pub(super) struct Call<'a> {
    pub(super) unit: &'a Unit<'a>,
    pub(super) kernel: &'a Function<'a>,
    pub(super) caller: &'a Tree<'a>,
    /// The word that names the function.
    pub(super) name: usize,
    /// The names of the functions that the kernel has copied so far.
    pub(super) earlier: &'a [String],
}

impl Call<'_> {
    /// The kernel's text, with the function's body before the statement that called it.
    pub(super) fn inlined(&self) -> Attempt<String> {
        self.expand().map_or(obstacle(self.name, UNCLEAR), Ok)
    }

    fn expand(&self) -> Option<String> {
        let (caller, words) = (self.caller, self.caller.words);
        let function = self.function()?;
        let own_words = self.unit.words_of(function).ok()?;
        let parameters = function.parameters - function.head.start;
        let tree = parse(&own_words, self.unit.outline, parameters).ok()?;
        let open = match words.text(self.name + 1) {
            "<" => words.after_arguments(self.name + 1)?,
            _ => self.name + 1,
        };
        let statement = caller.owner(self.name);
        let (span, block) = (caller.span(statement), caller.parent(statement)?);
        let is_simple = match *caller.kind(statement) {
            Kind::Declaration(id) => caller.variables[id].specifiers.start == span.start,
            ref kind => matches!(kind, Kind::Expression),
        };
        // The function may change memory that an operand before it reads.
        let sign = words.outermost(span.start..self.name).find(|&at| words.is(at, ASSIGNMENTS));
        let reads_memory = |at| {
            let variable = caller.bindings.get(&at).map(|&id| &caller.variables[id]);
            words.is(at, "[ ->")
                || (words.text(at) == "*" && !words.follows_operand(at))
                || variable.is_some_and(|it| it.is_static && !it.is_const)
        };
        let is_movable = is_simple
            && !(sign.unwrap_or(span.start)..self.name).any(reads_memory)
            && words.text(open) == "("
            && matches!(caller.kind(block), Kind::Block(_))
            && comes_first(words, span.start..self.name);
        if !is_movable || !self.means_the_same(function, &tree) {
            return None;
        }

        let inside = words.inside(open);
        let arguments = if inside.is_empty() { Vec::new() } else { words.parts(inside, ",") };
        let mut copy = Copy::new(self, &tree);
        // The statement may be all of a branch or of a loop's body.
        let whole = Some(caller.span(block)).filter(|it| words.text(it.start) != "{");
        copy.out.plain(0..span.start).put(if whole.is_some() { "{" } else { "" });
        copy.template_arguments(self.name + 1..open, &arguments)?;
        let result = copy.function(callee(&own_words, parameters)?, &arguments)?;
        let end = whole.as_ref().map_or(span.end, |whole| whole.end);
        copy.out.plain(span.start..self.name).put(result).plain(words.after(open)..end);
        copy.out.put(if whole.is_some() { "}" } else { "" }).plain(end..words.list.len());
        Some(copy.out.text)
    }

    /// The only function of that name, if it is defined before the kernel and in its namespace.
    fn function(&self) -> Option<&Function<'_>> {
        let name = self.caller.words.text(self.name);
        let mut namesakes =
            self.unit.outline.functions.iter().filter(|it| it.names.contains(&name));
        let function = namesakes.next().filter(|_| namesakes.next().is_none())?;
        let is_plain = self.caller.words.is_bare_name(self.name)
            && !self.caller.bindings.contains_key(&self.name)
            && function.body.is_some()
            && function.scope == self.kernel.scope
            && function.head.start < self.kernel.head.start;
        is_plain.then_some(function)
    }

    /// Whether each name in the function, and each static variable, would be the same in the kernel.
    fn means_the_same(&self, function: &Function<'_>, tree: &Tree<'_>) -> bool {
        let (words, caller) = (tree.words, self.caller);
        let is_declared = |at| tree.variables.iter().any(|variable| variable.name == at);
        let is_outer =
            |&at: &usize| words.is_name(at) && !tree.bindings.contains_key(&at) && !is_declared(at);
        let own = template_parameters(words);
        let outer = (0..words.list.len())
            .filter(is_outer)
            .filter(|&at| !words.is(at.wrapping_sub(1), ". ->"));
        let mut outer = outer
            .map(|at| words.text(at))
            .filter(|&name| own.iter().all(|it| words.before(it.end) != name));
        let between = function.head.end..self.kernel.head.start;
        let is_taken = |name: &str| {
            let of_template = template_parameters(caller.words).into_iter().map(|it| it.end - 1);
            let is_later =
                |it: &Function<'_>| between.contains(&it.head.start) && it.names.contains(&name);
            of_template
                .chain(caller.variables.iter().map(|it| it.name))
                .any(|at| caller.words.text(at) == name)
                || self.unit.outline.functions.iter().any(is_later)
        };
        let is_again = self.earlier.iter().any(|name| name == caller.words.text(self.name));
        // Shared memory lasts only as long as a block, but any other static outlives the kernel.
        let differs = |variable: &Variable| {
            let is_shared = words.has(variable.specifiers.clone(), "__shared__");
            let is_constant =
                variable.is_const || words.has(variable.specifiers.clone(), "constexpr");
            variable.is_static && !is_constant && (is_again || !is_shared)
        };
        !(outer.any(is_taken)
            || tree.variables.iter().any(differs)
            || self.unit.words.has(between.clone(), "using"))
    }
}

/// The words of each parameter of a function's template.
fn template_parameters(words: &Words<'_>) -> Vec<Span> {
    let end = words.after_phrase(0, "template <").and_then(|_| words.after_arguments(1));
    end.map_or(Vec::new(), |end| words.parts(2..end - 1, ","))
}

/// Writes one copy of a function.
struct Copy<'a> {
    out: Printer<'a>,
    caller: &'a Tree<'a>,
    tree: &'a Tree<'a>,
    prefix: String,
    /// What stands for each parameter of the function's template.
    substitutes: HashMap<&'a str, String>,
}

impl<'a> Copy<'a> {
    fn new(call: &Call<'a>, tree: &'a Tree<'a>) -> Self {
        let (caller, prefix) = (call.caller, format!("anygpu_call_{}_", call.earlier.len()));
        Self {
            out: Printer::new(caller, Places::AsWritten),
            caller,
            tree,
            prefix,
            substitutes: HashMap::new(),
        }
    }

    /// Takes each from one word of the call's `list`, or a type from a variable that is passed as it.
    fn template_arguments(&mut self, list: Span, arguments: &[Span]) -> Option<()> {
        let (words, caller) = (self.tree.words, self.caller.words);
        let given = if list.is_empty() {
            Vec::new()
        } else {
            caller.parts(list.start + 1..list.end - 1, ",")
        };
        for (number, parameter) in template_parameters(words).into_iter().enumerate() {
            let (kind, name) = (words.text(parameter.start), words.text(parameter.start + 1));
            let is_type = words.is(parameter.start, "class typename");
            let substitute = match given.get(number) {
                _ if parameter.len() != 2 => return None,
                Some(word) if word.len() != 1 => return None,
                Some(word) if is_type => caller.text(word.start).to_owned(),
                Some(word) => {
                    let constant = format!("{}{name}", self.prefix);
                    self.out
                        .put(format!("constexpr {kind} {constant} ="))
                        .word(word.start)
                        .put(";");
                    constant
                }
                None => self.deduced(name, arguments).filter(|_| is_type)?,
            };
            self.substitutes.insert(name, substitute);
        }
        Some(())
    }

    fn deduced(&self, name: &str, arguments: &[Span]) -> Option<String> {
        let (words, caller) = (self.tree.words, self.caller);
        let (_, argument) = self.tree.variables.iter().zip(arguments).find(|(parameter, _)| {
            words.before(parameter.name) == name && parameter.declarator.len() == 1
        })?;
        let variable = &caller.variables[*caller.bindings.get(&argument.start)?];
        let kept = variable.specifiers.clone().filter(|&at| caller.words.text(at) != "const");
        let is_plain = argument.len() == 1
            && variable.declarator.len() == 1
            && !variable.is_static
            && variable.class != Class::Auto
            && kept.clone().all(|at| caller.words.is_name(at));
        is_plain.then(|| Vec::from_iter(kept.map(|at| caller.words.text(at))).join(" "))
    }

    /// Writes the function whose name is at `name`, and gives what stands for its result.
    fn function(&mut self, name: usize, arguments: &[Span]) -> Option<String> {
        let (tree, words) = (self.tree, self.tree.words);
        let first =
            words.after_phrase(0, "template <").map_or(Some(0), |_| words.after_arguments(1))?;
        let is_type = |&at: &usize| !words.is(at, "static inline __attribute__ __noinline__ (");
        let result_type = Vec::from_iter(words.outermost(first..name).filter(is_type));
        let is_void = matches!(result_type[..], [only] if words.text(only) == "void");
        let parameters = tree.variables.iter().take_while(|it| it.declaration.is_none());
        let mut returns =
            (0..tree.statements.len()).filter(|&id| matches!(tree.kind(id), Kind::Return));
        let last = tree.children(BODY).last().copied().filter(|_| !is_void);
        let is_plain = returns.next() == last
            && returns.next().is_none()
            && parameters.clone().count() == arguments.len()
            && !words.has(0..tree.span(BODY).start, "=")
            && parameters.clone().all(|it| it.declarator.end == it.name + 1)
            && result_type
                .iter()
                .all(|&at| words.is_name(at) && !words.is(at, "auto const constexpr"));
        if !is_plain {
            return None;
        }
        let result =
            if is_void { String::new() } else { format!(" anygpu_result_of_{} ", self.prefix) };
        if !is_void {
            result_type.iter().for_each(|&at| self.renamed(at..at + 1));
            self.out.put(&result).put(";");
        }
        self.out.put("{");
        for (parameter, argument) in parameters.zip(arguments) {
            self.renamed(parameter.specifiers.start..parameter.declarator.end);
            self.out.put(" = ").plain(argument.clone()).put(";");
        }
        let body = words.inside(tree.span(BODY).start);
        let keyword = last.map_or(body.end, |statement| tree.span(statement).start);
        self.renamed(body.start..keyword);
        if !is_void {
            self.out.put(&result).put("= (");
            self.renamed(keyword + 1..body.end - 1);
            self.out.put(");");
        }
        self.out.put("}");
        Some(result)
    }

    fn renamed(&mut self, span: Span) {
        let (tree, words) = (self.tree, self.tree.words);
        for at in span {
            let is_own =
                tree.bindings.contains_key(&at) || tree.variables.iter().any(|it| it.name == at);
            let is_member = words.is(at.wrapping_sub(1), ". -> ::");
            match self.substitutes.get(words.text(at)).filter(|_| !is_member) {
                _ if is_own => self.out.put(format!(" {}{} ", self.prefix, words.text(at))),
                Some(substitute) => self.out.put(format!(" {substitute} ")),
                None => self.out.word_of(words, at),
            };
        }
    }
}
