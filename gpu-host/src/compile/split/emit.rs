//! Writes a split kernel, over the loops of `include/split.h`.

use std::collections::{BTreeSet, HashSet};

use super::effects::grid_place;
use super::homes::Home;
use super::plan::{Plan, Role};
use super::print::{Places, Printer};
use super::tree::{BODY, Class, Kind, Mode, StatementId, Tree, VariableId};
use super::usage::Use;
use super::values::Inputs;
use super::words::Span;

/// The start of the message of each `static_assert`, which the kernel's number follows.
pub(super) const DOUBT: &str = "anygpu_doubt_";
const LAMBDA: &str = "(::anygpu_host::Thread anygpu_thread) __attribute__((__always_inline__))";

/// Which threads the body runs for at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Block,
    /// Each row of a block in turn.
    Row,
    /// Each row of several neighbouring blocks in turn.
    JoinedRow,
}

pub(super) struct Emitter<'a> {
    out: Printer<'a>,
    tree: &'a Tree<'a>,
    plan: &'a Plan<'a>,
    homes: &'a [Home],
    kernel: usize,
    /// The stored variables that are in scope.
    stored: Vec<VariableId>,
}

/// The statements that run a whole block of the kernel with this number, up to where its original
/// body follows.
pub(super) fn emit(plan: &Plan<'_>, homes: &[Home], extent: Extent, kernel: usize) -> String {
    let tree = plan.tree;
    let places = places(tree, extent);
    let mut out = Printer::new(tree, places);
    out.put(if places == Places::Small {
        "if (::anygpu_host::has_small_places())"
    } else {
        "if (true)"
    });
    let mut emitter = Emitter { out, tree, plan, homes, kernel, stored: Vec::new() };
    emitter.kernel(extent);
    emitter.out.text + " else"
}

/// An `int` needs no promise that it is small, which costs compiling the kernel twice. Two bodies
/// would also have two of each static variable.
fn places(tree: &Tree<'_>, extent: Extent) -> Places {
    let words = tree.words;
    let is_int = |at: usize| {
        words.before(at) == "=" && words.text(at - 3) == "int" && words.text(at - 4) != "unsigned"
    };
    let needs_promise =
        |at| grid_place(words, at).is_some_and(|(_, is_wide)| is_wide == is_int(at));
    match extent {
        Extent::Block => Places::AsWritten,
        _ if words.has(tree.span(BODY), "static __shared__ thread_local") => Places::Counted,
        _ if tree.span(BODY).any(needs_promise) => Places::Small,
        _ => Places::Counted,
    }
}

impl Emitter<'_> {
    fn kernel(&mut self, extent: Extent) {
        let (tree, threads) = (self.tree, "anygpu_threads");
        self.out.word(tree.span(BODY).start).put("const ::anygpu_host::SplitBlock anygpu_block;");
        let parameters = 0..tree.variables.partition_point(|it| it.declaration.is_none());
        parameters.clone().for_each(|id| self.parameter(id));
        if extent == Extent::Block {
            self.out.put(format!("{{ const ::anygpu_host::WholeBlock {threads}{{}};"));
        } else {
            let (joins, stores) = (extent == Extent::JoinedRow, self.homes.contains(&Home::Stored));
            self.out.put(format!("for (::anygpu_host::Rows {threads}({joins}, {stores});"));
            self.out.put(format!("{threads}.next();) {{"));
        }
        self.out.put("{");
        for id in parameters.filter(|&id| self.homes[id] == Home::Stored) {
            self.out.put(format!("typedef decltype(anygpu_copy_{id}) anygpu_type_{id};"));
            self.storage(id);
            self.out.put(format!("::anygpu_host::each_thread({threads}, [&]{LAMBDA} {{"));
            self.out.put(format!("{} (anygpu_copy_{id}); }});", Self::new_item(id)));
        }
        self.block(BODY, threads.to_owned());
        self.out.put("} anygpu_done:; } }");
    }

    fn parameter(&mut self, id: VariableId) {
        let (tree, variable) = (self.tree, &self.tree.variables[id]);
        if self.homes[id] != Home::Block {
            self.out.put(format!("auto anygpu_copy_{id} =")).word(variable.name).put(";");
        } else if !variable.is_const {
            // A member that is an array could be written through a pointer to it.
            let parts = variable.mentions.iter().map(|&at| tree.part_at(id, at));
            let mut seen = HashSet::new();
            for part in parts.filter(|part| part.len() > 1) {
                if seen.insert(Vec::from_iter(part.clone().map(|at| tree.words.text(at)))) {
                    let is_indexed = tree.words.is(part.end, "[ ->");
                    self.claim(if is_indexed { "is_handle" } else { "is_no_array" }, part);
                }
            }
        }
    }

    /// Has the compiler check a property of an operand's type.
    fn claim(&mut self, property: &str, operand: Span) {
        self.out.put(format!("static_assert(::anygpu_host::{property}<decltype(("));
        self.out.operand(operand).put(format!("))>, \"{DOUBT}{}.\");", self.kernel));
    }

    fn confirm(&mut self, inputs: &Inputs) {
        inputs.operands.iter().for_each(|operand| self.claim("is_built_in", operand.clone()));
        inputs.constants.iter().for_each(|name| self.claim("is_constant", name.clone()));
    }

    fn confirm_claims(&mut self, statement: StatementId) {
        let claims = self.plan.claims.iter().filter(|(owner, _)| *owner == statement);
        claims.for_each(|(_, inputs)| self.confirm(inputs));
    }

    /// Writes a lifted block, for the set of `threads`.
    fn block(&mut self, block: StatementId, mut threads: String) {
        let (tree, stored) = (self.tree, self.stored.len());
        let (mut pending, mut braces) = (Vec::new(), 1);
        self.out.put("{");
        for &id in tree.children(block) {
            if self.plan.is_inner(id) {
                pending.extend(self.prepare(id).then_some(id));
                continue;
            }
            self.thread_loop(&std::mem::take(&mut pending), &threads);
            match tree.exit_condition(id).filter(|_| self.plan.roles[id] == Role::Exit) {
                Some(condition) => {
                    self.sort_threads(id, condition, &threads, "!", false);
                    threads = format!("anygpu_taken_{id}");
                    self.out.put(format!("if ({threads}.length != 0) {{"));
                    braces += 1;
                }
                None => self.lifted(id, &threads),
            }
        }
        self.thread_loop(&pending, &threads);
        self.out.put("}".repeat(braces));
        self.stored.truncate(stored);
    }

    /// Writes what an inner statement needs outside its loop, and says whether it has more.
    fn prepare(&mut self, statement: StatementId) -> bool {
        match *self.tree.kind(statement) {
            Kind::Declaration(id) if self.homes[id] == Home::Block => {
                self.declaration(id);
                return false;
            }
            Kind::Declaration(id) if self.homes[id] == Home::Stored => {
                self.stored_type(id);
                self.storage(id);
            }
            Kind::Offer(number) => {
                match self.tree.shuffles[number].mode {
                    Mode::Take(_) => self.out.put("::anygpu_host::Offers"),
                    Mode::Pool(rule) => {
                        self.out.put(format!("::anygpu_host::Pool<::anygpu_host::pooled::{rule}>"))
                    }
                };
                self.out.put(format!(" anygpu_offers_{number};"));
                if let Some(mask) = self.tree.shuffles[number].mask.clone() {
                    self.out.put("static_assert(::anygpu_host::names_whole_warp(").plain(mask);
                    self.out.put(format!("), \"{DOUBT}{}.\");", self.kernel));
                }
            }
            Kind::Empty => return false,
            _ => {}
        }
        true
    }

    fn declaration(&mut self, id: VariableId) {
        let variable = &self.tree.variables[id];
        self.out.plain(variable.specifiers.clone()).plain(variable.declarator.clone());
        self.out.plain(variable.initialiser.clone()).put(";");
    }

    fn lifted(&mut self, id: StatementId, threads: &str) {
        let (tree, span) = (self.tree, self.tree.span(id));
        match tree.kind(id) {
            Kind::Block(_) => self.block(id, threads.to_owned()),
            Kind::If { condition, then, otherwise, .. } if self.plan.roles[id] == Role::Guard => {
                self.out.put("{");
                self.sort_threads(id, condition.clone(), threads, "", otherwise.is_some());
                for (set, branch) in [("taken", Some(*then)), ("others", *otherwise)] {
                    let Some(branch) = branch else { continue };
                    self.out.put(format!("if (anygpu_{set}_{id}.length != 0)"));
                    self.block(branch, format!("anygpu_{set}_{id}"));
                }
                self.out.put("}");
            }
            Kind::If { condition, then, otherwise, .. } => {
                self.confirm_claims(id);
                self.out.plain(span.start..condition.end + 1);
                self.block(*then, threads.to_owned());
                if let Some(otherwise) = otherwise {
                    self.out.put("else");
                    self.block(*otherwise, threads.to_owned());
                }
            }
            Kind::Loop { header, body, .. } => {
                self.out.plain(span.start..tree.span(*body).start).put("{");
                header.iter().chain([&id]).for_each(|&part| self.confirm_claims(part));
                self.block(*body, threads.to_owned());
                let is_do = tree.words.text(span.start) == "do";
                self.out.put("}").plain(if is_do { tree.span(*body).end..span.end } else { 0..0 });
            }
            Kind::Declaration(variable) => {
                self.confirm_claims(id);
                self.declaration(*variable);
            }
            Kind::Meeting => {}
            Kind::Barrier => drop(self.out.put("::anygpu_host::pass_split_barrier();")),
            Kind::Return => drop(self.out.put("goto anygpu_done;")),
            _ => {
                self.confirm_claims(id);
                self.out.plain(span).put(";");
            }
        }
    }

    /// Declares the set of the threads for which `sign` and `condition` hold, and perhaps the rest.
    fn sort_threads(
        &mut self,
        id: StatementId,
        condition: Span,
        threads: &str,
        sign: &str,
        keeps_others: bool,
    ) {
        let is_repeatable = self.plan.is_positional(condition.clone());
        let others =
            if keeps_others { format!("&anygpu_others_{id}") } else { "nullptr".to_owned() };
        if keeps_others {
            self.out.put(format!("::anygpu_host::Selection anygpu_others_{id};"));
        }
        self.out.put(format!("::anygpu_host::Selection anygpu_taken_{id};"));
        self.out.put(format!("anygpu_taken_{id}.choose<{is_repeatable}>({threads}, {others},"));
        self.open_lambda(std::slice::from_ref(&condition), &[]);
        if let Some(inputs) = self.tree.inputs(condition.clone()).filter(|_| is_repeatable) {
            self.confirm(&inputs);
        }
        self.out.put(format!("return {sign}static_cast<bool>((")).inner(condition).put(")); });");
    }

    fn thread_loop(&mut self, statements: &[StatementId], threads: &str) {
        let tree = self.tree;
        let declared = |&statement: &StatementId| match tree.kind(statement) {
            Kind::Declaration(id) => Some(*id),
            _ => None,
        };
        let is_formula = |it| declared(it).is_some_and(|id| self.homes[id] == Home::Formula);
        if statements.iter().all(is_formula) {
            return;
        }
        let spans = statements.iter().flat_map(|it| {
            [tree.span(*it), declared(it).map_or(0..0, |id| tree.variables[id].specifiers.clone())]
        });
        self.out.put(format!("::anygpu_host::each_thread({threads},"));
        self.open_lambda(
            &Vec::from_iter(spans),
            &Vec::from_iter(statements.iter().filter_map(declared)),
        );
        for &statement in statements {
            match *tree.kind(statement) {
                Kind::Declaration(id) => self.inner_declaration(id),
                Kind::Offer(number) => {
                    self.out.put(format!("anygpu_offers_{number}.put(anygpu_thread,"));
                    self.out.inner(tree.span(statement)).put(");");
                }
                _ => drop(self.out.inner(tree.span(statement)).put(";")),
            }
        }
        self.out.put("});");
    }

    /// Opens a thread's code, and brings in what `spans` name but for the variables in `declared`.
    fn open_lambda(&mut self, spans: &[Span], declared: &[VariableId]) {
        let tree = self.tree;
        let mut waiting = Vec::from_iter(spans.iter().flat_map(|it| tree.variables_in(it.clone())));
        let mut needed = BTreeSet::new();
        while let Some(id) = waiting.pop() {
            if !declared.contains(&id) && needed.insert(id) && self.homes[id] == Home::Formula {
                waiting.extend(tree.variables_in(tree.variables[id].initialiser.clone()));
            }
        }
        self.out.put("[&");
        for &id in &needed {
            let variable = &tree.variables[id];
            // A pointer to a parameter may outlive this loop, so it must not point at a copy.
            let may_be_kept = variable.declaration.is_none()
                && variable
                    .mentions
                    .iter()
                    .any(|&at| tree.use_at(id, at) == Use::Escape || tree.words.before(at) == "=");
            // Either way it is `const`, so that the compiler refuses a write that was overlooked.
            match variable.class {
                _ if self.homes[id] != Home::Block || variable.is_static => {}
                Class::Scalar | Class::View if !may_be_kept => {
                    self.out.put(",").word(variable.name);
                }
                _ => {
                    self.out.put(", &").word(variable.name);
                    self.out.put(" = ::anygpu_host::as_const(").word(variable.name).put(")");
                }
            }
        }
        self.out.put(format!("]{LAMBDA} {{"));
        for id in needed {
            let variable = &tree.variables[id];
            match self.homes[id] {
                Home::Formula => self.inner_declaration(id),
                Home::Stored => self.bind(id),
                Home::Local if variable.declaration.is_none() => {
                    self.out.put("auto").word(variable.name).put(format!(" = anygpu_copy_{id};"));
                }
                Home::Local | Home::Block => {}
            }
        }
    }

    fn bind(&mut self, id: VariableId) {
        self.out.put(format!("anygpu_type_{id}&")).word(self.tree.variables[id].name);
        self.out.put(format!(" = anygpu_store_{id}.items[anygpu_thread.rank].value;"));
    }

    fn inner_declaration(&mut self, id: VariableId) {
        let (tree, variable) = (self.tree, &self.tree.variables[id]);
        let Span { start, end } = variable.initialiser;
        if self.homes[id] == Home::Stored {
            self.bind(id);
            self.out.put(Self::new_item(id));
            match (tree.words.text(start), tree.words.text(start + 1)) {
                ("=", "{") => self.out.inner(start + 1..end),
                ("=", _) => self.out.put("(").inner(start + 1..end).put(")"),
                _ => self.out.inner(start..end),
            };
        } else {
            let is_formula = self.homes[id] == Home::Formula;
            if let Some(inputs) = tree.inputs(tree.initial_value(id)).filter(|_| is_formula) {
                self.confirm(&inputs);
            }
            self.out
                .plain(variable.specifiers.clone())
                .plain(variable.declarator.start..variable.name);
            self.out.put(if is_formula && !variable.is_const { " const " } else { "" });
            self.out.plain(variable.name..variable.declarator.end).inner(start..end);
        }
        self.out.put(";");
    }

    fn new_item(id: VariableId) -> String {
        format!("::new (anygpu_store_{id}.slot(anygpu_thread)) anygpu_type_{id}")
    }

    fn stored_type(&mut self, id: VariableId) {
        let (tree, variable) = (self.tree, &self.tree.variables[id]);
        if tree.words.has(variable.specifiers.clone(), "auto") {
            self.out.put(format!("const auto anygpu_probe_{id} ="));
            self.open_lambda(std::slice::from_ref(&variable.initialiser), &[]);
            self.out.plain(variable.specifiers.clone()).plain(variable.declarator.clone());
            self.out.inner(variable.initialiser.clone());
            self.out.put("; return ::anygpu_host::Named<decltype(").word(variable.name);
            self.out.put(format!(")>{{}}; }}; typedef typename decltype(anygpu_probe_{id}({{}}))"));
            self.out.put(format!("::Type anygpu_type_{id};"));
            return;
        }
        self.out.put("typedef");
        for at in variable.specifiers.clone().chain(variable.declarator.clone()) {
            if at == variable.name {
                self.out.put(format!(" anygpu_type_{id} "));
            } else if !tree.words.is(at, "__restrict__ __restrict register") {
                self.out.word(at);
            }
        }
        self.out.put(";");
    }

    fn storage(&mut self, id: VariableId) {
        self.stored.push(id);
        let types = Vec::from_iter(self.stored.iter().map(|id| format!("anygpu_type_{id}")));
        self.out.put(format!("static_assert(::anygpu_host::can_store<{}>,", types.join(", ")));
        self.out.put(format!("\"{DOUBT}{}.\");", self.kernel));
        self.out.put(format!("::anygpu_host::Stored<anygpu_type_{id}> anygpu_store_{id};"));
    }
}
