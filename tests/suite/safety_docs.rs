//! Each public `unsafe` item lists its own hazards, and does not send its reader to another item.

use std::path::Path;

use crate::layers::sources;

const REFERRALS: [&str; 5] = ["as for ", "as in ", "as above", "see ", "same as "];

fn refers_elsewhere(section: &str) -> bool {
    let section = section.to_lowercase();
    let mut sentences = section.split(". ").map(|it| it.trim_start_matches([' ', '-']));
    sentences.any(|sentence| REFERRALS.iter().any(|referral| sentence.starts_with(referral)))
}

/// The line and the text of each `# Safety` section, but for those of private functions.
fn public_sections(source: &str) -> Vec<(usize, String)> {
    let lines: Vec<&str> = source.lines().collect();
    let mut sections = Vec::new();
    let mut in_public_trait = false;
    for (index, line) in lines.iter().enumerate() {
        if line.starts_with(char::is_alphabetic) {
            in_public_trait = line.starts_with("pub ") && line.contains(" trait ");
        }
        if line.trim() != "/// # Safety" {
            continue;
        }
        let rest = lines[index + 1..].iter().map(|line| line.trim());
        let item = rest.clone().find(|line| !line.starts_with(['/', '#'])).unwrap();
        let is_private =
            item.starts_with("pub(") || (item.starts_with("unsafe fn") && !in_public_trait);
        if !is_private {
            let docs = rest.map_while(|line| line.strip_prefix("///"));
            sections.push((index + 1, docs.take_while(|line| !line.starts_with(" # ")).collect()));
        }
    }
    sections
}

#[test]
fn no_safety_section_refers_elsewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = root.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = crates.chain([root.to_owned()]).flat_map(|folder| sources(&folder.join("src")));
    let (mut checked, mut faults) = (0, Vec::new());
    for file in files {
        for (line, section) in public_sections(&std::fs::read_to_string(&file).unwrap()) {
            checked += 1;
            if section.trim().is_empty() || refers_elsewhere(&section) {
                faults.push(format!("{}:{line}:{section}", file.display()));
            }
        }
    }
    assert!(checked > 100, "only {checked} sections were found");
    assert!(faults.is_empty(), "list the hazards in place:\n{}", faults.join("\n"));
}

#[test]
fn a_referral_is_found_on_public_items_only() {
    let source = [
        "/// # Safety\n/// As for [`copy`], for each row.\npub unsafe fn copy_rows() {}",
        "/// # Safety\n/// As for [`copy`].\nunsafe fn private() {}",
        "/// # Safety\n/// It is live.\n///\n/// # Errors\n/// As for [`copy`].\npub unsafe fn f() {}",
        "pub trait Backend {\n    /// # Safety\n    /// See the trait.\n    unsafe fn wait();\n}",
    ];
    let sections = public_sections(&source.join("\n"));
    let verdicts: Vec<bool> = sections.iter().map(|(_, text)| refers_elsewhere(text)).collect();
    assert_eq!(verdicts, [true, false, true]);
}
