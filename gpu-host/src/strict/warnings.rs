//! Words for the mistakes that a kernel survives: races on global memory, and reads of memory that
//! was never written.

use gpu_core::backend::{FaultDetail, Status};

use super::access::shared_array_near;
use super::lines::line_at;
use super::shadow::{Cell, Visit};
use super::watched::shadow_at;
use super::{Verdict, coordinates};
use crate::memory::registry;
use crate::module::variable_at;
use crate::run::BlockRunner;
use crate::run::abi::{Evidence, Finding};
use crate::sync::lock;

/// Whether the module's kernels have not yet raised this warning.
pub(crate) fn is_news(runner: &BlockRunner<'_>, evidence: &Evidence) -> bool {
    let key = (evidence.finding, evidence.code, evidence.other_code);
    lock(&runner.launch.module.watched.told).insert(key)
}

pub(super) fn never_written(runner: &BlockRunner<'_>, evidence: &Evidence) -> Verdict {
    let address = evidence.address;
    let place = match registry::find(address) {
        Some(region)
            if region.shadow.as_ref().is_some_and(|it| it.is_copy_of_unwritten(address)) =>
        {
            "a copy of an item that nothing had written".to_owned()
        }
        Some(_) => "an item that nothing has written".to_owned(),
        None => shared_array_near(runner, address).map_or_else(String::new, |array| {
            let (byte, array) = (address - array.range.start, array.title());
            format!("byte {byte} of {array}, which its block has not filled with written data")
        }),
    };
    Verdict::new(format!("read of unwritten memory: a thread uses {place}"))
}

pub(super) fn global_race(runner: &BlockRunner<'_>, evidence: &Evidence) -> Verdict {
    let (launch, cell) = (runner.launch, Cell(evidence.number));
    let does = if evidence.finding == Finding::GlobalWriteRaces { "writes" } else { "reads" };
    let did = if cell.writes() { "wrote" } else { "read" };
    let variable = variable_at(&launch.module.file, evidence.address.wrapping_sub(launch.base));
    let place = variable.map_or("an item that".to_owned(), |(name, byte)| {
        format!("byte {byte} of `{name}`, which")
    });
    let visit = shadow_at(launch, evidence.address).and_then(|it| it.visit_of(cell.thread()));
    let own = launch.watched.as_ref().map(|watched| watched.record.name);
    let message = match &visit {
        Some(visit) if Some(visit.launch.name) == own => format!(
            "race on global memory: a thread {does} {place} {} {did}, with nothing to order them",
            other_thread(runner, visit, cell)
        ),
        _ => format!(
            "race between streams: a thread {does} {place} {} {did} on another stream, with no \
             event or wait between",
            visit.as_ref().and_then(kernel_name).unwrap_or("a kernel".to_owned())
        ),
    };
    Verdict { other_source: visit.and_then(|visit| line_of(&visit, cell)), ..Verdict::new(message) }
}

fn kernel_name(visit: &Visit) -> Option<String> {
    let module = visit.launch.module.upgrade()?;
    let name = module.kernels[visit.launch.kernel].image.name.trim_start_matches("::");
    Some(format!("kernel `{name}`"))
}

fn other_thread(runner: &BlockRunner<'_>, visit: &Visit, cell: Cell) -> String {
    let ([block_x, block_y, block_z], [x, y, z]) = block_and_thread(visit, cell);
    if [block_x, block_y, block_z] != runner.worker.block_index {
        format!("thread ({x}, {y}, {z}) of block ({block_x}, {block_y}, {block_z})")
    } else if visit.launch.block == [1; 3] {
        "another point of its loop".to_owned()
    } else {
        format!("thread ({x}, {y}, {z}) of its block")
    }
}

fn block_and_thread(visit: &Visit, cell: Cell) -> ([u32; 3], [u32; 3]) {
    let (launch, number) = (&visit.launch, cell.thread() - visit.first_thread);
    let (block, rank) = (number / launch.threads_per_block, number % launch.threads_per_block);
    (coordinates(block, launch.grid), coordinates(rank, launch.block))
}

fn line_of(visit: &Visit, cell: Cell) -> Option<(String, u32)> {
    line_at(&*visit.launch.module.upgrade()?, visit.launch.site_origin.wrapping_add(cell.site()?))
}

/// Adds the line and the thread to a finding about a word that its launch wrote.
pub(crate) fn with_last_writer(finding: Status) -> Status {
    let complete = |detail: &FaultDetail| {
        let address = detail.address?.address();
        let shadow = registry::find(address)?.shadow?;
        let writer = |word: usize| {
            let is_of_address = |cell: &Cell| cell.is_wide() || word / 4 == address / 4;
            let cell = shadow.cell(word).filter(|cell| cell.writes() && is_of_address(cell))?;
            let visit = shadow.visit_of(cell.thread())?;
            (Some(visit.launch.name) == detail.launch).then_some((visit, cell))
        };
        let (visit, cell) =
            [4, 8, 16].into_iter().find_map(|size| writer(address / size * size))?;
        let mut detail = detail.clone();
        detail.source = line_of(&visit, cell);
        detail.thread = Some(block_and_thread(&visit, cell));
        Some(detail)
    };
    match finding.detail().and_then(complete) {
        Some(detail) => finding.with_detail(detail),
        None => finding,
    }
}
