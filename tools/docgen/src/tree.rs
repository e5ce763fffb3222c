//! Compares generated files with those on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Contents by path from the repository's root.
pub type Files = BTreeMap<String, String>;

/// The paths that differ or are missing, and the leftovers in directories that are all generated.
pub fn stale(root: &Path, files: &Files, directories: &[&str]) -> Result<Vec<String>> {
    let mut stale: Vec<String> = files
        .iter()
        .filter(|(path, text)| fs::read_to_string(root.join(path)).ok().as_ref() != Some(text))
        .map(|(path, _)| path.clone())
        .collect();
    for directory in directories {
        for entry in fs::read_dir(root.join(directory)).into_iter().flatten() {
            let entry = entry?;
            let path = format!("{directory}/{}", entry.file_name().display());
            if entry.file_type()?.is_file() && !files.contains_key(&path) {
                stale.push(path);
            }
        }
    }
    Ok(stale)
}

pub fn update(root: &Path, files: &Files, stale: &[String]) -> Result<()> {
    for name in stale {
        let path = root.join(name);
        match files.get(name) {
            Some(text) => fs::create_dir_all(path.parent().unwrap_or(root))
                .and_then(|()| fs::write(&path, text)),
            None => fs::remove_file(&path),
        }
        .with_context(|| format!("Cannot update {name}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_and_fixes_edited_missing_and_leftover_files() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        fs::create_dir(root.join("a")).unwrap();
        for (path, text) in [("a/current", "new"), ("a/edited", "old"), ("a/leftover", "old")] {
            fs::write(root.join(path), text).unwrap();
        }
        let paths = ["a/current", "a/edited", "b/missing"];
        let files = Files::from(paths.map(|path| (path.into(), "new".into())));

        let found = stale(root, &files, &["a", "b"]).unwrap();
        assert_eq!(found, ["a/edited", "b/missing", "a/leftover"]);
        update(root, &files, &found).unwrap();
        assert!(stale(root, &files, &["a", "b"]).unwrap().is_empty());
    }
}
