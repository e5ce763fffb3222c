//! Each module has a binary of its own, which answers anything with one JSON result.

#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The `msg` of a run that must end as `invalid`.
fn refusal(module: &str, operands: &[&Path]) -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_job_wait")).with_file_name(module);
    let output = Command::new(binary).args(operands).env_clear().output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(2), 0), "{module}");
    assert_eq!((&result["failed"], &result["outcome"]), (&true.into(), &"invalid".into()));
    result["msg"].as_str().unwrap().to_owned()
}

#[test]
fn every_module_has_a_binary_that_runs_it() {
    let args = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&args, r#"{"no_such_option": 1, "_bide_module": "job_list"}"#).unwrap();
    for name in bide_modules::ALL.iter().map(|module| module.spec.name) {
        let entry = format!("[[bin]]\nname = \"{name}\"\ntest = false\n");
        assert!(include_str!("../Cargo.toml").contains(&entry), "Cargo.toml lacks {entry}");
        assert!(refusal(name, &[]).starts_with(&format!("Usage: {name} ARGS_FILE")));
        assert!(refusal(name, &[args.path()]).contains(&format!("parameters for ({name}) module")));
    }
}

#[test]
fn a_file_of_arguments_that_cannot_be_used_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("args");
    assert!(refusal("job_wait", &[&path]).contains("args cannot be read"));
    assert!(refusal("job_wait", &[folder.path()]).contains("cannot be read"));
    assert!(refusal("job_wait", &["--help".as_ref()]).starts_with("Usage:"));
    for (content, why) in
        [("", "is empty"), ("{\"a\": ", "is not valid JSON"), ("[]", "is not a JSON object")]
    {
        std::fs::write(&path, content).unwrap();
        assert!(refusal("job_wait", &[&path]).contains(&format!("args {why}")), "{content}");
    }
}
