//! The back end that is chosen when the program runs.

use std::sync::{Arc, OnceLock};

use gpu_core::backend::*;
use gpu_core::{ErrorKind, settings};

use crate::open::Fall;

/// Whichever back end this machine has: CUDA, then HIP, then the CPU. A process chooses once.
///
/// It falls to the CPU only where no driver or no device is present; a driver that is there but
/// broken is an error. `ANYGPU_BACKEND=cuda|hip|host` makes one back end mandatory.
#[derive(Debug)]
pub struct Auto(Opened);

#[cfg(feature = "host")]
impl Auto {
    /// The CPU, whatever the process has chosen. The core keeps two families' handles apart.
    pub(crate) fn on_the_cpu(host: crate::Host) -> Self {
        Self(Opened::Host(host))
    }
}

/// The calls of one back end that need no device.
struct Family {
    name: &'static str,
    count: fn() -> Outcome<usize>,
    describe: fn(usize) -> Outcome<DeviceInfo>,
    open: fn(usize) -> Outcome<Opened>,
}

macro_rules! families {
    ($($feature:literal => $variant:ident;)*) => {
        #[derive(Debug)]
        enum Opened {
            $(#[cfg(feature = $feature)] $variant(crate::$variant),)*
        }

        /// Every back end, in order of preference.
        const NAMES: &[&str] = &[$($feature),*];

        /// Those that are built in.
        const FAMILIES: &[Family] = &[$(
            #[cfg(feature = $feature)]
            Family {
                name: $feature,
                count: || crate::$variant::init().and_then(|()| crate::$variant::count()),
                describe: crate::$variant::describe,
                open: |ordinal| crate::$variant::open(ordinal).map(Opened::$variant),
            },
        )*];

        macro_rules! dispatch {
            ($auto:ident, $call:ident, $inner:ident => $perform:expr) => {
                match $auto.0 {
                    $(#[cfg(feature = $feature)] Opened::$variant(ref $inner) => $perform,)*
                }
            };
        }
    };
}

families! {
    "cuda" => Cuda;
    "hip" => Hip;
    "host" => Host;
}

fn chosen() -> Outcome<&'static Family> {
    static CHOSEN: OnceLock<Outcome<&Family>> = OnceLock::new();
    let choose_once = || {
        let known = |text: &str| NAMES.iter().copied().find(|name| name.eq_ignore_ascii_case(text));
        let mandatory = settings::variable("ANYGPU_BACKEND", "cuda, hip or host", known)?;
        let (family, fall) = choose(FAMILIES, mandatory)?;
        if let Some(fall) = fall {
            fall.announce();
        }
        Ok(family)
    };
    CHOSEN.get_or_init(choose_once).clone()
}

/// The first family with a device, and the reason if that is the CPU though a GPU was tried.
fn choose<'a>(
    families: &'a [Family],
    mandatory: Option<&str>,
) -> Outcome<(&'a Family, Option<Fall>)> {
    let mut answers = Vec::new();
    let (mut kind, mut fall) = (ErrorKind::NoDriver, None);
    for name in NAMES.iter().filter(|name| mandatory.is_none_or(|wanted| wanted == **name)) {
        let Some(family) = families.iter().find(|family| family.name == *name) else {
            answers.push(format!("{name}: not built in; turn on anygpu's feature `{name}`"));
            continue;
        };
        let status = match (family.count)() {
            Ok(0) => Status::new(ErrorKind::NoDevice, "the driver shows no device"),
            Ok(_) => return Ok((family, fall.filter(|_| *name == "host"))),
            Err(status) => status,
        };
        answers.push(format!("{name}: {}", status.to_string().replace('\n', "\n    ")));
        match (status.kind(), status.variable()) {
            (ErrorKind::NoDriver, None) => fall = fall.or(Some(Fall::NoDriver)),
            (ErrorKind::NoDriver, Some(variable)) => fall = Some(Fall::NotAt(variable)),
            (ErrorKind::NoDevice, _) => {
                (kind, fall) = (ErrorKind::NoDevice, Some(Fall::NoDevice(name)));
            }
            // That the back ends before it are absent is beside the point.
            (broken, _) => {
                let message = format!("the {name} back end cannot be used: {status}");
                return Err(Status::new(broken, message));
            }
        }
    }
    let demand = mandatory.map(|name| format!(", as ANYGPU_BACKEND is {name}")).unwrap_or_default();
    Err(Status::new(kind, format!("no back end can be used{demand}\n  {}", answers.join("\n  "))))
}

// SAFETY: every call goes unchanged to the one back end that the process chose, so all handles of
// this type are that back end's.
#[cfg_attr(not(any(feature = "cuda", feature = "hip", feature = "host")), allow(unused_variables))]
unsafe impl GpuBackend for Auto {
    fn init() -> Outcome<()> {
        chosen().map(drop)
    }

    fn count() -> Outcome<usize> {
        (chosen()?.count)()
    }

    fn describe(ordinal: usize) -> Outcome<DeviceInfo> {
        (chosen()?.describe)(ordinal)
    }

    fn open(ordinal: usize) -> Outcome<Self> {
        (chosen()?.open)(ordinal).map(Self)
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        dispatch!(self, Compiler, inner => inner.compiler())
    }

    gpu_core::forward_calls!(dispatch);
}

#[cfg(test)]
mod tests {
    use super::*;

    type Count = fn() -> Outcome<usize>;
    const PRESENT: Count = || Ok(1);
    const ABSENT: Count = || Err(ErrorKind::NoDriver.into());
    const EMPTY: Count = || Ok(0);
    const BROKEN: Count = || Err(Status::new(ErrorKind::Driver, "version mismatch"));

    fn outcome(counts: &[Count], mandatory: Option<&str>) -> Outcome<(&'static str, Option<Fall>)> {
        let family = |(&name, &count)| Family {
            name,
            count,
            describe: |_| Err(ErrorKind::Unsupported.into()),
            open: |_| Err(ErrorKind::Unsupported.into()),
        };
        let families: Vec<_> = NAMES.iter().zip(counts).map(family).collect();
        choose(&families, mandatory).map(|(family, fall)| (family.name, fall))
    }

    #[test]
    fn falls_to_the_cpu_only_past_absent_drivers_and_devices() {
        assert_eq!(outcome(&[PRESENT, PRESENT, PRESENT], None).unwrap(), ("cuda", None));
        assert_eq!(outcome(&[EMPTY, PRESENT, PRESENT], None).unwrap(), ("hip", None));
        assert_eq!(
            outcome(&[ABSENT, ABSENT, PRESENT], None).unwrap(),
            ("host", Some(Fall::NoDriver))
        );
        assert_eq!(
            outcome(&[EMPTY, ABSENT, PRESENT], None).unwrap(),
            ("host", Some(Fall::NoDevice("cuda")))
        );
    }

    #[test]
    fn a_broken_back_end_is_the_whole_error() {
        let status = outcome(&[ABSENT, BROKEN, PRESENT], None).unwrap_err();
        assert_eq!(status.kind(), ErrorKind::Driver);
        assert_eq!(status.message(), "the hip back end cannot be used: version mismatch");
    }

    #[test]
    fn a_mandatory_back_end_is_the_only_one_tried() {
        assert_eq!(outcome(&[BROKEN, ABSENT, PRESENT], Some("host")).unwrap(), ("host", None));
        assert_eq!(
            outcome(&[PRESENT, EMPTY, PRESENT], Some("hip")).unwrap_err().kind(),
            ErrorKind::NoDevice
        );
    }

    #[test]
    fn a_failure_gives_each_answer() {
        assert_eq!(
            outcome(&[ABSENT, EMPTY], None).unwrap_err().message(),
            "no back end can be used\n  cuda: no driver\n  hip: the driver shows no device\n  \
             host: not built in; turn on anygpu's feature `host`"
        );
    }
}
