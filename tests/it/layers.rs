//! Imports point one way.

use std::path::Path;

/// From the top down, as `docs/architecture.md` lists them.
fn layers(root: &Path) -> Vec<String> {
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = page.split("## ").next().unwrap();
    table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

#[test]
fn no_module_imports_one_above_it_and_only_query_names_polars() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let layers = layers(root);
    for file in glob::glob(&format!("{}/src/*/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap() {
        let (file, source) = (file.unwrap(), root.join("src"));
        let layer = file.strip_prefix(source).unwrap().iter().next().unwrap();
        let depth = layers.iter().position(|known| layer == known.as_str()).expect("every module is in the docs");
        let code = std::fs::read_to_string(&file).unwrap();
        for above in &layers[..depth] {
            assert!(!code.contains(&format!("crate::{above}")), "{} imports {above}", file.display());
        }
        assert!(layer == "query" || !code.contains("polars::"), "{} names polars", file.display());
    }
}
