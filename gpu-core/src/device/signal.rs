//! `ANYGPU_SIGNAL`: a signal that makes the process print what each stream is running.
//!
//! The handler only posts a semaphore, which is safe whatever it interrupts. A thread that sleeps on
//! that semaphore makes the report.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use super::StreamReport;
use super::close::for_each_closing;
use crate::backend::{Outcome, Status};
use crate::context::open_devices;
use crate::error::last_words;
use crate::{ErrorKind, settings};

struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: it is used only through the C library's calls, which any thread may make.
unsafe impl Sync for Semaphore {}

impl Semaphore {
    fn as_ptr(&self) -> *mut libc::sem_t {
        self.0.get().cast()
    }
}

static REQUESTS: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));
static EARLIER_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

/// Starts to listen if the variable says so, when the process opens its first device.
pub(super) fn listen_from_env() -> Outcome<()> {
    static STARTED: OnceLock<Outcome<()>> = OnceLock::new();
    let start =
        || settings::variable("ANYGPU_SIGNAL", "USR1 or USR2", parse)?.map_or(Ok(()), listen);
    STARTED.get_or_init(start).clone()
}

/// Takes each way in which `kill` names the two signals that are left to users.
fn parse(text: &str) -> Option<c_int> {
    let name = text.to_ascii_uppercase();
    match name.strip_prefix("SIG").unwrap_or(&name) {
        "USR1" => Some(libc::SIGUSR1),
        "USR2" => Some(libc::SIGUSR2),
        _ => name.parse().ok().filter(|number| [libc::SIGUSR1, libc::SIGUSR2].contains(number)),
    }
}

fn listen(signal: c_int) -> Outcome<()> {
    // SAFETY: this runs once, before anything else uses the semaphore.
    unsafe { libc::sem_init(REQUESTS.as_ptr(), 0, 0) };
    crate::threads::spawn("anygpu-signal", Box::new(serve)).map_err(|error| {
        let message = format!("cannot start a thread for ANYGPU_SIGNAL: {error}");
        Status::new(ErrorKind::OutOfMemory, message)
    })?;
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature of `SA_SIGINFO`.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, _) = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut earlier);
        EARLIER_ACTION.get_or_init(|| earlier);
        action.sa_sigaction = on_signal as InformedHandler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
    Ok(())
}

type PlainHandler = extern "C" fn(c_int);
type InformedHandler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// A handler that the program had, perhaps to write a checkpoint, still runs.
extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the semaphore is initialised, and `sem_post` is safe in a signal handler.
    unsafe { libc::sem_post(REQUESTS.as_ptr()) };
    let Some(&libc::sigaction { sa_sigaction: handler, sa_flags, .. }) = EARLIER_ACTION.get()
    else {
        return;
    };
    // SAFETY: but for the two constants, the number is a handler of the type that its flags say.
    unsafe {
        match handler {
            libc::SIG_DFL | libc::SIG_IGN => {}
            _ if sa_flags & libc::SA_SIGINFO == 0 => {
                std::mem::transmute::<usize, PlainHandler>(handler)(signal);
            }
            _ => std::mem::transmute::<usize, InformedHandler>(handler)(signal, info, context),
        }
    }
}

fn serve() {
    loop {
        // SAFETY: the semaphore is initialised. The call fails only if a signal interrupts it.
        if unsafe { libc::sem_wait(REQUESTS.as_ptr()) } != 0 {
            continue;
        }
        let mut reports = Vec::from_iter(open_devices().iter().map(StreamReport::of_open));
        for_each_closing(|context| reports.push(StreamReport::of(context)));
        if reports.is_empty() {
            last_words("no device is open");
        }
        reports.iter().for_each(|report| last_words(&report.to_string()));
    }
}
