//! The names of classes and of their loaders.

use std::collections::HashMap;
use std::iter::successors;

use jvmti::prelude::*;

/// By tag. Names are taken before a walk, because a class may be unloaded before the report is written.
#[derive(Default)]
pub(crate) struct Names {
    classes: HashMap<i64, (String, Option<Loader>)>,
    /// How many classes have each name.
    counts: HashMap<String, u32>,
}

pub(crate) struct Loader {
    class: String,
    name: Option<String>,
    hash: i32,
}

impl Loader {
    fn of(loader: &Object<'_>) -> Result<Self> {
        let class = loader.class()?.name()?;
        let mut this = Self { class, name: None, hash: loader.identity_hash()? };
        if !this.is_built_in() {
            // Loaders have had names since JDK 9. A subclass may have a `name` of its own.
            let mut lineage: Vec<_> =
                successors(Some(loader.class()?), Class::superclass).collect();
            lineage.pop();
            if let Some(field) = lineage.pop().and_then(|base| base.field("name").ok()) {
                this.name = field.get(Some(loader)).unwrap_or_default();
            }
        }
        Ok(this)
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.class.starts_with("jdk.internal.loader.ClassLoaders$")
            || self.class.starts_with("sun.misc.Launcher$")
    }

    pub(crate) fn is_for_reflection(&self) -> bool {
        self.class.ends_with(".reflect.DelegatingClassLoader")
    }
}

impl Names {
    pub(crate) fn learn(&mut self, tag: i64, class: &Class<'_>) -> Result {
        let name = class.name()?;
        let loader = class.loader()?.map(|loader| Loader::of(&loader)).transpose()?;
        *self.counts.entry(name.clone()).or_default() += 1;
        self.classes.insert(tag, (name, loader));
        Ok(())
    }

    pub(crate) fn class(&self, tag: i64) -> &str {
        self.classes.get(&tag).map_or("(unnamed class)", |(name, _)| name)
    }

    /// `None` stands for the boot loader.
    pub(crate) fn loader(&self, tag: i64) -> Option<&Loader> {
        self.classes.get(&tag)?.1.as_ref()
    }

    /// Whether another class has the same name.
    pub(crate) fn is_shared(&self, tag: i64) -> bool {
        self.counts.get(self.class(tag)).is_some_and(|&count| count > 1)
    }

    /// Such as `java.net.URLClassLoader@5e91993f "plugins"`. Without the hash, like loaders read alike.
    pub(crate) fn describe_loader(&self, tag: i64, with_hash: bool) -> String {
        let Some(Loader { class, name, hash }) = self.loader(tag) else { return "boot".into() };
        let mut text = class.clone();
        if with_hash {
            text += &format!("@{hash:x}");
        }
        if let Some(name) = name {
            text += &format!(" \"{name}\"");
        }
        text
    }
}

/// A name as `jcmd` and `Class.getName` spell it: `[B` for `byte[]`.
pub(crate) fn jvm_spelling(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let brackets = "[".repeat((name.len() - element.len()) / 2);
    match element {
        _ if brackets.is_empty() => name.to_owned(),
        "boolean" => brackets + "Z",
        "long" => brackets + "J",
        "byte" | "char" | "short" | "int" | "float" | "double" => {
            brackets + &element[..1].to_uppercase()
        }
        _ => format!("{brackets}L{element};"),
    }
}
