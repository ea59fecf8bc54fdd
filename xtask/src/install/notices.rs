//! The licenses of the code that the plugin is linked with, read from its sources.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, Package};

use super::Product;

/// The package that carries the sources of isl and imath, none of whose own code is used.
const ISL_SOURCE_PACKAGE: &str = "isl-rs";

pub fn collect(product: &Product) -> Result<String> {
    let mut text = "Lory's plugin contains Rust's standard library (MIT OR Apache-2.0) \
                    and the following.\n"
        .to_owned();
    let mut add =
        |title: &str, license: String| text += &format!("\n==== {title} ====\n\n{license}");
    for package in find_linked_packages(product)? {
        let directory = package.manifest_path.parent().context("a manifest is in a directory")?;
        if package.name == ISL_SOURCE_PACKAGE {
            add("isl", fs::read_to_string(directory.join("isl/LICENSE"))?);
            add("imath", fs::read_to_string(directory.join("isl/imath/LICENSE"))?);
            continue;
        }
        let mut files: Vec<_> =
            directory.read_dir_utf8()?.flatten().map(|file| file.into_path()).collect();
        files.retain(|file| file.file_name().is_some_and(|name| name.starts_with("LICENSE")));
        files.sort();
        let licenses = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
        let terms = package.license.as_deref().unwrap_or_default();
        add(&format!("{} {} ({terms})", package.name, package.version), licenses.join("\n"));
    }
    Ok(text)
}

/// What the plugin depends on from outside the workspace, less what only runs during the build.
fn find_linked_packages(product: &Product) -> Result<Vec<&Package>> {
    let metadata = &product.metadata;
    let graph = metadata.resolve.as_ref().context("cargo resolved no dependencies")?;
    let (mut pending, mut found) = (vec![&product.package.id], BTreeSet::new());
    while let Some(id) = pending.pop() {
        for dependency in &graph[id].deps {
            let linked = dependency
                .dep_kinds
                .iter()
                .any(|info| info.kind == DependencyKind::Normal)
                && !metadata[&dependency.pkg].targets.iter().any(|target| target.is_proc_macro());
            if linked && found.insert(&dependency.pkg) {
                pending.push(&dependency.pkg);
            }
        }
    }
    Ok(found
        .into_iter()
        .map(|id| &metadata[id])
        .filter(|package| package.source.is_some())
        .collect())
}
