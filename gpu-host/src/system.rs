//! What this process may use of the machine: its memory, within cgroup limits.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) fn page_size() -> usize {
    // SAFETY: the call only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Gives the system advice on the whole pages inside a range of the caller's own.
///
/// # Safety
/// Nothing needs their contents, if the advice drops those.
pub(crate) unsafe fn advise(start: usize, bytes: usize, advice: libc::c_int) {
    let page = page_size();
    let first = start.next_multiple_of(page);
    let length = (start + bytes).saturating_sub(first) / page * page;
    // SAFETY: the caller promises it.
    unsafe { libc::madvise(std::ptr::with_exposed_provenance_mut(first), length, advice) };
}

/// The processor's name, and its clock in kHz or 0.
pub(crate) fn processor() -> (String, u32) {
    let info = read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = match field(&info, "model name") {
        Some(model) if model != "unknown" => model.to_owned(),
        _ => format!("{} CPU", std::env::consts::ARCH),
    };
    let megahertz = field(&info, "cpu MHz").and_then(|text| text.parse::<f64>().ok());
    (name, (megahertz.unwrap_or(0.0) * 1e3) as u32)
}

/// Bytes of memory that the process could ever have.
pub(crate) fn total_memory() -> usize {
    static TOTAL: OnceLock<usize> = OnceLock::new();
    *TOTAL.get_or_init(|| {
        // SAFETY: the call only reads a setting.
        let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize };
        let limits = own_cgroups().into_iter().filter_map(|group| group.limit());
        limits.fold(pages.saturating_mul(page_size()), usize::min)
    })
}

/// Bytes of memory that the process could take now, without swapping.
pub(crate) fn available_memory() -> usize {
    let info = read_to_string("/proc/meminfo").unwrap_or_default();
    let kibibytes = field(&info, "MemAvailable")
        .and_then(|text| text.trim_end_matches(" kB").parse::<usize>().ok());
    let machine = kibibytes.map_or(usize::MAX, |count| count.saturating_mul(1024));
    let rooms = own_cgroups().into_iter().filter_map(|group| group.room());
    rooms.fold(machine.min(total_memory()), usize::min)
}

/// The value of the first `key: value` or `key value` line.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let separators = [' ', '\t', ':'];
    let mut rests = text.lines().filter_map(|line| line.strip_prefix(key));
    rests.find(|rest| rest.starts_with(separators)).map(|rest| rest.trim_matches(separators))
}

/// The names of a memory controller's files and statistics.
struct Controller {
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    reclaimable: [&'static str; 2],
}

const VERSION_1: Controller = Controller {
    mount: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    reclaimable: ["total_inactive_file", "total_active_file"],
};

const VERSION_2: Controller = Controller {
    mount: "",
    limit: "memory.max",
    usage: "memory.current",
    reclaimable: ["inactive_file", "active_file"],
};

struct Cgroup {
    folder: PathBuf,
    controller: &'static Controller,
}

impl Cgroup {
    fn number(&self, file: &str) -> Option<usize> {
        read_to_string(self.folder.join(file)).ok()?.trim().parse().ok()
    }

    fn limit(&self) -> Option<usize> {
        self.number(self.controller.limit)
    }

    /// The limit less what is used, where cached files count as free.
    fn room(&self) -> Option<usize> {
        let limit = self.limit()?;
        let statistics = read_to_string(self.folder.join("memory.stat")).unwrap_or_default();
        let keys = self.controller.reclaimable.iter();
        let cached: usize =
            keys.filter_map(|key| field(&statistics, key)?.parse::<usize>().ok()).sum();
        Some(limit.saturating_sub(self.number(self.controller.usage)?.saturating_sub(cached)))
    }
}

fn own_cgroups() -> Vec<Cgroup> {
    cgroups(Path::new("/sys/fs/cgroup"), &read_to_string("/proc/self/cgroup").unwrap_or_default())
}

/// The memory cgroups that `membership` names, with their ancestors, whose limits bind too.
fn cgroups(root: &Path, membership: &str) -> Vec<Cgroup> {
    let mut found = Vec::new();
    for line in membership.lines() {
        let (controller, path) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", path] => (&VERSION_2, path),
            [_, names, path] if names.split(',').any(|name| name == "memory") => (&VERSION_1, path),
            _ => continue,
        };
        for group in Path::new(path.trim_start_matches('/')).ancestors() {
            found.push(Cgroup { folder: root.join(controller.mount).join(group), controller });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ancestors_limit_binds_and_cached_files_are_room() {
        let root = tempfile::tempdir().unwrap();
        let job = root.path().join("job");
        std::fs::create_dir_all(job.join("step")).unwrap();
        for (file, text) in [
            ("step/memory.max", "max\n"),
            ("memory.max", "1000\n"),
            ("memory.current", "700\n"),
            ("memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n"),
        ] {
            std::fs::write(job.join(file), text).unwrap();
        }
        let groups = cgroups(root.path(), "3:cpu:/other\n0::/job/step\n");
        assert_eq!(groups.iter().filter_map(Cgroup::limit).collect::<Vec<_>>(), [1000]);
        assert_eq!(groups.iter().filter_map(Cgroup::room).collect::<Vec<_>>(), [600]);
    }
}
