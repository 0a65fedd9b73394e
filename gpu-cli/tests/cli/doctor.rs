//! `anygpu doctor`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::{Run, Sandbox};

/// Runs the doctor with the CPU as the default device, and with these variables.
fn doctor(sandbox: &Sandbox, arguments: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command(&format!("doctor {arguments}"));
    command.env("ANYGPU_BACKEND", "host").env_remove("ANYGPU_DEVICE");
    Run::of(command.envs(variables.iter().copied()))
}

#[test]
fn every_back_end_has_devices_or_a_fix() {
    let sandbox = Sandbox::new();
    doctor(&sandbox, "", &[]).exits(0).says("runs on   host:0");
    let document = doctor(&sandbox, "--json", &[("ANYGPU_HOST_DEVICES", "3")]).exits(0).json();
    let backends = document["backends"].as_array().unwrap();
    assert_eq!(backends.iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["cuda", "hip", "host"]);
    for backend in backends {
        assert!(backend["devices"][0].is_object() || backend["problems"][0]["fix"].is_string());
    }
    assert_eq!(backends[2]["devices"].as_array().unwrap().len(), 3);
}

#[test]
fn what_would_stop_a_program_fails_with_its_fix() {
    let sandbox = Sandbox::new();
    doctor(&sandbox, "", &[("CXX", "absent-c++")])
        .exits(1)
        .says("absent-c++")
        .says("fix: install g++");
    // This kernel compiles and cannot be opened, as in a folder that is mounted `noexec`.
    doctor(&sandbox, "", &[("CXX", "c++ -Wl,-z,nodlopen")]).exits(1).says("fix: set TMPDIR");
    doctor(&sandbox, "", &[("ANYGPU_BACKEND", "tpu")]).exits(1).says("tpu");
}

#[test]
fn a_missing_library_of_math_has_a_fix_but_is_no_failure() {
    let sandbox = Sandbox::new();
    let broken = sandbox.path("librocblas.so.5");
    fs::write(&broken, "").unwrap();
    let variables = [("ANYGPU_CUFFT", "/absent"), ("ANYGPU_ROCBLAS", broken.to_str().unwrap())];
    doctor(&sandbox, "", &variables)
        .exits(0)
        .says("cuFFT: not loaded\n            fix: for FFTs, install cuFFT: `pip install nvidia-cufft`")
        .says("librocblas.so.5 cannot be used");
}

#[test]
fn a_cache_that_others_can_write_is_a_problem_but_no_failure() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("cache")).unwrap();
    fs::set_permissions(sandbox.path("cache"), Permissions::from_mode(0o777)).unwrap();
    doctor(&sandbox, "", &[]).exits(0).says("other users can write").says("mode 700");
}

#[test]
fn a_rank_is_told_its_placement() {
    let sandbox = Sandbox::new();
    let launcher = [("LOCAL_RANK", "1"), ("LOCAL_WORLD_SIZE", "4"), ("ANYGPU_HOST_DEVICES", "2")];
    doctor(&sandbox, "", &launcher).exits(0).says("local ranks [1, 3] on device 1").says("host:1");
    assert_eq!(doctor(&sandbox, "--json", &launcher).json()["placement"]["device"], 1);
    doctor(&sandbox, "", &[("LOCAL_RANK", "one")]).exits(1).says(r#"LOCAL_RANK is "one""#);
}

#[test]
fn the_document_has_the_promised_fields() {
    let document = doctor(&Sandbox::new(), "--json", &[("LOCAL_RANK", "0")]).exits(0).json();
    for (path, promised) in [
        ("", "backends cache default_device ok placement problems version"),
        ("/cache", "bytes entries folder limit_bytes"),
        ("/placement", "device launcher local_rank local_size rank sharers"),
        ("/backends/0", "compiler devices libraries name problems"),
        ("/backends/0/libraries/0", "fix name path problem searched version"),
        (
            "/default_device",
            "architecture backend driver_version multiprocessors name ordinal pci_id total_memory \
             warp_size",
        ),
    ] {
        let object = document.pointer(path).unwrap().as_object().unwrap();
        let mut fields: Vec<_> = object.keys().map(String::as_str).collect();
        fields.sort_unstable();
        assert_eq!(fields.join(" "), promised, "at {path:?}");
    }
}
