//! The rules about imports that `docs/architecture.md` states. Paths are read from tokens, so no way of writing one
//! hides it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module or an item, from the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    name: Name,
    /// Every path into the crate, and every word.
    paths: Vec<Name>,
    words: BTreeSet<String>,
}

fn name(text: &str) -> Name {
    text.split('/').map(String::from).collect()
}

impl Module {
    /// `children` are the modules that it declares.
    fn parse(name: Name, children: &[String], code: &str) -> Self {
        let mut module = Self { name: name.clone(), ..Self::default() };
        module.read(&name, children, code.parse().unwrap());
        module
    }

    fn read(&mut self, within: &[String], children: &[String], stream: TokenStream) {
        let tokens = stream.into_iter().collect_vec();
        let word = |at: usize| tokens.get(at).map(TokenTree::to_string).unwrap_or_default();
        for (at, token) in tokens.iter().enumerate() {
            let before = |back: usize| word(at.wrapping_sub(back));
            match token {
                TokenTree::Group(group) if before(2) == "mod" => {
                    self.read(&[within, &[before(1)]].concat(), &[], group.stream())
                }
                // A visibility names a module, and imports nothing.
                TokenTree::Group(_) if before(1) == "pub" => {}
                TokenTree::Group(group) => self.read(within, children, group.stream()),
                TokenTree::Ident(_) => {
                    let is_root = ["crate", "super", "self"].contains(&&*word(at)) || children.contains(&word(at));
                    let goes_on = word(at + 1) + &word(at + 2) == "::" || (word(at + 1) == "as" && word(at) != "self");
                    if is_root && goes_on && before(2) + &before(1) != "::" {
                        self.follow(within.to_vec(), &tokens[at..]);
                    }
                    self.words.insert(word(at));
                }
                _ => {}
            }
        }
    }

    /// Adds the path that `tokens` start with, or each path of its `{…}`.
    fn follow(&mut self, mut path: Name, tokens: &[TokenTree]) {
        match tokens.first() {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner = group.stream().into_iter().collect_vec();
                let branches = inner.split(|token| token.to_string() == ",").filter(|branch| !branch.is_empty());
                return branches.for_each(|branch| self.follow(path.clone(), branch));
            }
            Some(TokenTree::Ident(word)) => match &*word.to_string() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                word => path.push(word.into()),
            },
            _ => return self.paths.push(path),
        }
        match tokens.get(1..3).is_some_and(|next| next.iter().join("") == "::") {
            true => self.follow(path, &tokens[3..]),
            false => self.paths.push(path),
        }
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn modules() -> Vec<Module> {
    let source = root().join("src");
    let files = glob::glob(&format!("{}/*/**/*.rs", glob::Pattern::escape(source.to_str().unwrap()))).unwrap();
    let named = files.map(Result::unwrap).map(|file| {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        (name(path.to_str().unwrap().trim_end_matches("/mod")), file)
    });
    let files: BTreeMap<Name, _> = named.collect();
    let parse = |(name, file): (&Name, _)| {
        let children = files.keys().filter_map(|other| other.strip_prefix(&name[..])?.first().cloned());
        Module::parse(name.clone(), &children.collect_vec(), &std::fs::read_to_string(file).unwrap())
    };
    files.iter().map(parse).collect()
}

/// From the top down, as the docs list them.
fn layers() -> Vec<String> {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned())).collect()
}

/// The paths of a module that lead to a higher layer, or to the crate's root, from where they could lead anywhere.
fn upward_paths(module: &Module, layers: &[String]) -> Vec<String> {
    let depth = |name: &Name| layers.iter().position(|layer| Some(layer) == name.first());
    assert!(depth(&module.name).is_some(), "{} is not in the docs", module.name[0]);
    module.paths.iter().filter(|path| depth(path) < depth(&module.name)).map(|path| path.join("::")).collect()
}

/// The imports within folders that are left once every chain has been taken apart from both ends.
fn circles(modules: &[Module]) -> Vec<String> {
    let entry = |name: &Name, depth: usize| match name.get(..=depth) {
        Some(entry) if modules.iter().any(|module| module.name == entry) => entry.join("/"),
        _ => name[..depth].join("/") + "/mod",
    };
    let mut imports = BTreeSet::new();
    for module in modules {
        for path in &module.paths {
            let depth = module.name.iter().zip(path).take_while(|(a, b)| a == b).count();
            imports.extend(Some((entry(&module.name, depth), entry(path, depth))).filter(|(from, to)| from != to));
        }
    }
    loop {
        let (importers, imported): (Vec<_>, Vec<_>) = imports.iter().cloned().unzip();
        imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if imports.len() == importers.len() {
            return imports.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
        }
    }
}

#[test]
fn imports_point_down_the_layers() {
    let layers = layers();
    for module in modules() {
        assert_eq!(upward_paths(&module, &layers), [""; 0], "in {}", module.name.join("/"));
        assert!(module.name[0] == "query" || !module.words.contains("polars"), "{:?} names polars", module.name);
    }
}

#[test]
fn no_folder_holds_a_circle() {
    assert_eq!(circles(&modules()), [""; 0]);
}

#[test]
fn what_shows_a_trace_knows_nothing_of_its_source() {
    let screens = ["input", "map", "shuffle", "reduce", "result", "detail", "pages", "script"]
        .map(|it| format!("tui/screens/{it}"));
    let others = [
        "tui/navigation",
        "tui/widgets",
        "tui/errands",
        "trace/views",
        "report/narration",
        "report/handout",
        "report/explanation",
        "lesson/figures",
    ];
    let modules = modules();
    for folder in screens.iter().map(String::as_str).chain(others) {
        let words = modules.iter().filter(|module| module.name.starts_with(&name(folder))).flat_map(|it| &it.words);
        let words = words.map(String::as_str).collect_vec();
        assert!(!words.is_empty(), "there is no {folder}");
        for word in
            ["Side", "Pair", "Plan", "Index", "IndexedJoin", "IndexedTrace", "RecordedTrace", "Loaded", "loaded"]
        {
            assert!(!words.contains(&word), "{folder} names {word}");
        }
    }
}

#[test]
fn an_import_is_found_however_it_is_written() {
    for code in [
        "use crate::tui::App;",
        "use crate::{text::fit, tui::{self, App}};",
        "use {crate::tui};",
        "use super::super::tui::App;",
        "use crate::*;",
        "use crate as root;",
        "fn f() { vec![crate :: tui :: run()]; }",
        "mod tests { use super::super::super::tui; }",
    ] {
        assert_eq!(upward_paths(&Module::parse(name("job/plan"), &[], code), &layers()).len().min(1), 1, "{code}");
    }
    let (a, b) = (
        Module::parse(name("job/a"), &[], "use super::b::B;"),
        Module::parse(name("job/b"), &[], "use crate::job::{a};"),
    );
    assert_eq!(circles(&[a, b]), ["job/a -> job/b", "job/b -> job/a"]);
}
