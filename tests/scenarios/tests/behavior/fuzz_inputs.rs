//! Replays the fuzzer's seeds and everything that it has found.

use std::fs;
use std::path::Path;

use bide_scenarios::fuzz::TARGETS;

#[test]
fn each_kept_input_passes_its_target_and_is_valid_unless_its_name_says_otherwise() {
    for (name, target) in TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz_inputs").join(name);
        let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        assert!(!paths.is_empty(), "{name} has no seed");
        for path in paths {
            println!("{}", path.display());
            let is_meant_valid =
                !path.file_name().unwrap().to_str().unwrap().starts_with("invalid");
            assert_eq!(target(&fs::read(&path).unwrap()), is_meant_valid, "{}", path.display());
        }
    }
}
