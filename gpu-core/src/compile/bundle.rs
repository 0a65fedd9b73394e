//! Bundles: the images of one source for several targets, made ahead of time and embedded in a
//! program, which then needs no compiler.

use gpu_source::Source;

use super::Image;
use super::bytes::Reader;
use super::codec::{Digest, Writer};

const MAGIC: &[u8; 8] = b"ANYGPU-B";

/// Compiled units, each marked with what it was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub(super) entries: Vec<(Label, Image)>,
}

/// What an image was made from and for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub source: Digest,
    pub options: Digest,
    pub target: String,
    /// The compiler's [`interface`](crate::backend::Compiler::interface), and then any processor
    /// that the binary is bound to.
    pub interface: String,
    /// The one kernel of its unit, in canonical spelling; `None` for the base unit.
    pub kernel: Option<String>,
    /// Whether spans check their bounds; `false` for a source that has none.
    pub bounds_checks: bool,
    pub blame: bool,
}

/// A bundle is made from one folder and used from another, so files' names must not count.
pub(super) fn source_digest(source: &Source) -> Digest {
    let lines = source.text().split_inclusive('\n');
    let mut out = Writer::default();
    lines.filter(|line| !line.starts_with("#line ")).for_each(|line| out.raw(line.as_bytes()));
    out.digest()
}

impl Bundle {
    /// The stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::file(MAGIC);
        out.list(&self.entries, |out, (label, image)| {
            out.raw(&label.source);
            out.raw(&label.options);
            out.bytes(&label.target);
            out.bytes(&label.interface);
            out.option(label.kernel.as_ref(), Writer::bytes);
            out.flag(label.bounds_checks);
            out.flag(label.blame);
            out.image(image);
        });
        out.seal()
    }

    /// Reads the stored form. The error is a phrase such as `is damaged`.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let entry = |from: &mut Reader<'_>| {
            let label = Label {
                source: from.array()?,
                options: from.array()?,
                target: from.text()?,
                interface: from.text()?,
                kernel: from.option(Reader::text)?,
                bounds_checks: from.flag()?,
                blame: from.flag()?,
            };
            Some((label, from.image()?))
        };
        Reader::file(MAGIC, bytes, |from| Some(Self { entries: from.list(entry)? }))
    }

    /// Adds the entries of `other`, each in place of any that was made from and for the same.
    pub fn merge(&mut self, other: &Self) {
        other.entries.iter().cloned().for_each(|(label, image)| self.insert(label, image));
    }

    /// The entries that were made from `source`.
    #[doc(hidden)]
    #[must_use]
    pub fn made_from(&self, source: &Source) -> Self {
        let digest = source_digest(source);
        let entries = self.entries.iter().filter(|(label, _)| label.source == digest);
        Self { entries: entries.cloned().collect() }
    }

    pub(super) fn insert(&mut self, label: Label, image: Image) {
        self.entries.retain(|(other, _)| *other != label);
        self.entries.push((label, image));
    }

    /// The entry that best serves `wanted`, which may differ from it in bounds checks and blame, and
    /// in a target that `runs` there. The error is a phrase that says what the bundle lacks.
    pub(super) fn find(
        &self,
        wanted: &Label,
        runs: impl Fn(&str) -> bool,
    ) -> Result<&(Label, Image), String> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        let mut keep = |fits: &dyn Fn(&Label) -> bool| {
            entries.retain(|(label, _)| fits(label));
            !entries.is_empty()
        };
        if !keep(&|label| label.source == wanted.source) {
            return Err("was made from another version of the source".to_owned());
        }
        if !keep(&|label| label.options == wanted.options) {
            return Err("was made with other defines or options".to_owned());
        }
        if !keep(&|label| runs(&label.target)) {
            let mut targets: Vec<_> =
                self.entries.iter().map(|(label, _)| &*label.target).collect();
            gpu_source::sort::by(&mut targets, Ord::cmp);
            targets.dedup();
            return Err(format!("is for {}, not for {}", targets.join(", "), wanted.target));
        }
        if !keep(&|label| label.interface == wanted.interface) {
            let target = &wanted.target;
            return Err(format!(
                "was made for {target} by another release of anygpu, or on another processor"
            ));
        }
        keep(&|label| label.kernel == wanted.kernel);
        let rank = |label: &Label| {
            let same_checks = label.bounds_checks == wanted.bounds_checks;
            // Of two older targets that both run, the later name is the nearer.
            (
                same_checks,
                label.blame == wanted.blame,
                label.target == wanted.target,
                label.target.clone(),
            )
        };
        entries.into_iter().max_by_key(|(label, _)| rank(label)).ok_or_else(|| {
            format!("does not hold `{}`", wanted.kernel.as_deref().unwrap_or("the plain kernels"))
        })
    }
}
