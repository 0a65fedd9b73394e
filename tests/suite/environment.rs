//! The variables that choose and configure a back end. Each test runs in a child of its own.

use anygpu::prelude::*;

use crate::errors::assert_error;
use crate::process::in_child;

const ON_THE_CPU: (&str, &str) = ("ANYGPU_BACKEND", "host");

#[test]
fn variables_choose_the_back_end_and_the_device() {
    in_child(&[ON_THE_CPU, ("ANYGPU_HOST_DEVICES", "3"), ("ANYGPU_DEVICE", "2")], || {
        let device = anygpu::open()?;
        assert_eq!((device.info().backend, device_id(&device)), ("host", 2));
        assert_eq!(device_get_count::<Auto>()?, 3);
        Ok(())
    });
}

#[test]
fn an_unknown_back_end_fails_every_call_that_needs_one() {
    in_child(&[("ANYGPU_BACKEND", "metal")], || {
        let (kind, words) =
            (ErrorKind::InvalidArgument, "ANYGPU_BACKEND is \"metal\", but must be");
        assert_error(anygpu::open(), kind, words);
        assert_error(device_init::<Auto>(), kind, words);
        assert_error(device_get_count::<Auto>(), kind, words);
        assert_error(Device::<Auto>::fastest(), kind, words);
        Ok(())
    });
}

#[test]
fn placement_from_malformed_variables_names_the_caller() {
    in_child(&[("LOCAL_RANK", "two"), ("ANYGPU_DEVICES", "0;1")], || {
        let kind = ErrorKind::InvalidArgument;
        assert_error(anygpu::Rank::from_env(), kind, "LOCAL_RANK");
        assert_error(anygpu::Placement::from_env(2), kind, "LOCAL_RANK");
        assert_error(anygpu::PlacementOptions::from_env(), kind, "ANYGPU_DEVICES");
        Ok(())
    });
}

macro_rules! malformed {
    ($($test:ident: $variable:literal = $value:literal,)*) => {$(
        #[test]
        fn $test() {
            in_child(&[ON_THE_CPU, ($variable, $value)], || {
                let compiled = anygpu::open().and_then(|device| Module::compile(&device, ""));
                let error = compiled.unwrap_err();
                assert_eq!((error.kind(), error.location().file()), (ErrorKind::InvalidArgument, file!()));
                assert!(error.message().contains($variable) && error.message().contains($value), "{error}");
                Ok(())
            });
        }
    )*};
}

malformed! {
    a_malformed_device_is_named: "ANYGPU_DEVICE" = "first",
    a_malformed_pool_switch_is_named: "ANYGPU_POOL" = "maybe",
    a_malformed_sync_switch_is_named: "ANYGPU_SYNC" = "2",
    a_malformed_check_switch_is_named: "ANYGPU_CHECK" = "all",
    a_malformed_debug_switch_is_named: "ANYGPU_DEBUG" = "all",
    a_malformed_nan_setting_is_named: "ANYGPU_NAN" = "nan",
    a_malformed_guard_switch_is_named: "ANYGPU_GUARD" = "4096",
    a_malformed_strict_switch_is_named: "ANYGPU_STRICT" = "very",
    a_malformed_device_count_is_named: "ANYGPU_HOST_DEVICES" = "-1",
    a_malformed_warp_size_is_named: "ANYGPU_HOST_WARP_SIZE" = "48",
    a_malformed_cache_size_is_named: "ANYGPU_CACHE_MIB" = "lots",
}

#[test]
#[cfg(feature = "cuda")]
fn a_mandatory_back_end_with_no_library_is_an_error() {
    const ABSENT: &str = "/absent/libcuda.so.1";
    in_child(&[("ANYGPU_BACKEND", "cuda"), ("ANYGPU_CUDA_DRIVER", ABSENT)], || {
        assert_error(anygpu::open(), ErrorKind::NoDriver, ABSENT);
        assert_error(Device::<Cuda>::open(0), ErrorKind::NoDriver, ABSENT);
        Ok(())
    });
}

#[test]
fn a_mistyped_path_to_the_driver_is_no_silent_fall_to_the_cpu() {
    let variables = [
        ("ANYGPU_BACKEND", ""),
        ("ANYGPU_CUDA_DRIVER", "/absent"),
        ("ANYGPU_HIP_RUNTIME", "/absent"),
    ];
    let open = || assert_eq!(anygpu::open().unwrap().info().backend, "host");
    let Some(ending) = crate::child::run(&variables, open) else { return };
    ending.assert_passed();
    let notice =
        "anygpu: there is no driver where ANYGPU_HIP_RUNTIME says, so this runs on the CPU\n";
    assert_eq!(ending.stderr, notice);
}

#[test]
#[cfg(feature = "cuda")]
fn a_driver_that_lacks_a_symbol_is_an_error_and_no_fall_to_the_cpu() {
    let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
    let no_driver = mapped.split_whitespace().find(|word| word.contains("/libc.so")).unwrap();
    in_child(&[("ANYGPU_BACKEND", ""), ("ANYGPU_CUDA_DRIVER", no_driver)], || {
        assert_error(anygpu::open(), ErrorKind::Driver, no_driver);
        assert_error(device_init::<Cuda>(), ErrorKind::Driver, "lacks the symbol `cu");
        Ok(())
    });
}
