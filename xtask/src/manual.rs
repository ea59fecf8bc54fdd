//! Tests of the manual. `test/install/manual.test` runs its compiler commands.

use std::fs;
use std::path::PathBuf;

use clap::Parser;

use crate::{Task, workspace};

fn read_pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(workspace::root().join("docs")).unwrap();
    let paths =
        docs.map(|entry| entry.unwrap().path()).chain([workspace::root().join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Returns the text between each `opening` and the next of `ends`.
fn find_spans<'a>(
    text: &'a str,
    opening: &'a str,
    ends: &'a [char],
) -> impl Iterator<Item = &'a str> {
    text.split(opening).skip(1).filter_map(move |rest| rest.split(ends).next())
}

fn make_anchor(heading: &str) -> String {
    let kept = |letter: &char| letter.is_alphanumeric() || " -".contains(*letter);
    heading.chars().filter(kept).collect::<String>().trim().to_lowercase().replace(' ', "-")
}

#[test]
fn every_xtask_command_parses() {
    for (path, text) in read_pages() {
        for command in find_spans(&text, "cargo xtask ", &['`', '#', '\n']) {
            if let Err(error) =
                Task::try_parse_from(["xtask"].into_iter().chain(command.split_whitespace()))
            {
                panic!("{}: cargo xtask {command}: {error}", path.display());
            }
        }
    }
}

#[test]
fn every_link_resolves() {
    for (path, text) in read_pages() {
        for link in find_spans(&text, "](", &[')']).filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let found = fs::read_to_string(target).is_ok_and(|page| {
                let mut headings = page.lines().filter(|line| line.starts_with('#'));
                section.is_empty() || headings.any(|heading| make_anchor(heading) == section)
            });
            assert!(found, "{}: {link}", path.display());
        }
    }
}
