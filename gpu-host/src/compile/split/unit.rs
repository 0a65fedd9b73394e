//! Takes one kernel of a translation unit through the steps of splitting.

use super::effects::{KNOWS_BLOCK, POLLS, PRINTS, Reach, WAITS};
use super::emit::{Extent, emit};
use super::inline::Call;
use super::outline::{Function, Outline};
use super::parse::parse;
use super::plan::Plan;
use super::tree::{Attempt, BODY, Kind, Obstacle, Shuffle, Tree, obstacle};
use super::values::{Facts, study};
use super::words::{Span, Words};

/// Planning takes more than linear time, and so long a kernel gains little.
const MOST_WORDS: usize = 8000;
/// It also ends the copying of a recursive function.
const MOST_INLINED_CALLS: usize = 16;

pub(super) struct Unit<'a> {
    pub(super) source: &'a str,
    pub(super) words: &'a Words<'a>,
    pub(super) outline: &'a Outline<'a>,
    pub(super) reach: &'a Reach<'a>,
}

impl<'a> Unit<'a> {
    /// The split body of the kernel with this `number`, or why there is none.
    pub(super) fn split(&self, kernel: &Function<'_>, number: usize) -> Result<String, String> {
        let words = self.words_of(kernel)?;
        self.split_words(&words, kernel, number, &mut Vec::new())
    }

    /// The head and the body of a function.
    pub(super) fn words_of(&self, function: &Function<'_>) -> Result<Words<'a>, String> {
        let list = &self.words.list[function.head.start..self.words.after(function.head.end)];
        let text = &self.source[list[0].offset..list[list.len() - 1].end()];
        let is_pragma = |line: &str| line.starts_with("#pragma") && !line.contains("unroll");
        if text.lines().any(|line| is_pragma(line.trim_start())) {
            return Err("it has a `#pragma` other than `unroll`".to_owned());
        }
        Ok(Words::new(list.to_vec()).unwrap_or_default())
    }

    fn split_words(
        &self,
        words: &Words<'_>,
        kernel: &Function<'_>,
        number: usize,
        inlined: &mut Vec<String>,
    ) -> Result<String, String> {
        if words.list.is_empty()
            || words.list.len() > MOST_WORDS
            || inlined.len() > MOST_INLINED_CALLS
        {
            return Err("it is too long".to_owned());
        }
        let explain = |Obstacle { at, reason }| {
            let word = &words.list[at.min(words.list.len() - 1)];
            format!("{reason} ({}:{})", word.file, word.line)
        };
        let parameters = kernel.parameters - kernel.head.start;
        let mut tree = parse(words, self.outline, parameters).map_err(explain)?;
        let is_waiting_call = |&at: &usize| {
            self.reach.of_word(words, at) & WAITS != 0 && self.reach.is_users(words.text(at))
        };
        let Some(name) = tree.span(BODY).find(is_waiting_call) else {
            let facts = study(&mut tree);
            return self.split_tree(&tree, &facts, number).map_err(explain);
        };
        let call = Call { unit: self, kernel, caller: &tree, name, earlier: inlined };
        let text = call.inlined().map_err(explain)?;
        inlined.push(words.text(name).to_owned());
        self.split_words(&Words::read(&text).unwrap_or_default(), kernel, number, inlined)
    }

    fn split_tree(&self, tree: &Tree<'_>, facts: &[Facts], number: usize) -> Attempt<String> {
        self.check_waits(tree)?;
        let gives_value =
            |&id: &usize| matches!(tree.kind(id), Kind::Return) && tree.span(id).len() > 1;
        if let Some(statement) = (0..tree.statements.len()).find(gives_value) {
            return obstacle(tree.span(statement).start, "it returns an expression");
        }
        let effects = self.reach.ambient | self.reach.within(tree.words, tree.span(BODY));
        let mut plan = Plan::new(tree, facts)?;
        if effects & PRINTS == 0 {
            plan.lift_for_speed();
        }
        let extent = match effects & (WAITS | KNOWS_BLOCK | PRINTS) {
            0 => Extent::JoinedRow,
            _ if effects & WAITS == 0 => Extent::Row,
            _ => Extent::Block,
        };
        Ok(emit(&plan, &plan.homes()?, extent, number))
    }

    /// Checks that a thread waits for another only at the barriers and shuffles of the tree.
    fn check_waits(&self, tree: &Tree<'_>) -> Attempt {
        let words = tree.words;
        if self.reach.ambient & (WAITS | POLLS) != 0 {
            let reason = "an operator, a constructor or a function pointer may wait or poll";
            return obstacle(tree.span(BODY).start, reason);
        }
        for at in tree.span(BODY) {
            let effects = self.reach.of_word(words, at) & (WAITS | POLLS);
            if effects == 0 {
                continue;
            }
            let owner = tree.owner(at);
            let is_loop = |id| matches!(tree.kind(id), Kind::Loop { .. });
            let may_spin = !self.reach.is_plain_atomic(words.text(at))
                || tree.ancestors(owner).chain([owner]).any(is_loop);
            if effects & POLLS != 0 && may_spin {
                return obstacle(at, "it polls memory or a clock, and so could spin");
            }
            let is_it = |shuffle: &Shuffle| {
                words.after(at + 1) == shuffle.call.end && words.text(at + 1) == "("
            };
            let is_known = matches!(tree.kind(owner), Kind::Barrier | Kind::Meeting)
                || tree.shuffles.iter().any(is_it);
            if effects & WAITS != 0 && !is_known {
                return obstacle(
                    at,
                    "it waits other than at a plain barrier or at a lone warp operation",
                );
            }
        }
        let varies = |mask: &Span| {
            tree.variables_in(mask.clone()).any(|id| !tree.variables[id].is_static)
                || tree.inputs(mask.clone()).is_none_or(|it| it.uses_launch || it.reads_memory)
        };
        match tree.shuffles.iter().filter_map(|shuffle| shuffle.mask.clone()).find(varies) {
            Some(mask) => obstacle(mask.start, "a shuffle's mask is not a constant"),
            None => Ok(()),
        }
    }
}
