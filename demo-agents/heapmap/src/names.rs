//! The names of classes and of their loaders.

use std::collections::HashMap;

use jvmti::prelude::*;

/// By tag. Names are taken before a walk, because a class may be unloaded before the report is written.
pub(crate) struct Names {
    /// `ClassLoader.name`, which JDK 8 lacks.
    loader_name: Option<Global<Field<'static>>>,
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
    pub(crate) fn is_built_in(&self) -> bool {
        self.class.starts_with("jdk.internal.loader.ClassLoaders$")
            || self.class.starts_with("sun.misc.Launcher$")
    }

    pub(crate) fn is_for_reflection(&self) -> bool {
        self.class.ends_with(".reflect.DelegatingClassLoader")
    }
}

impl Names {
    pub(crate) fn new(loaded: &[Class<'_>]) -> Result<Self> {
        let is_base =
            |class: &&Class<'_>| class.name().is_ok_and(|it| it == "java.lang.ClassLoader");
        let field = loaded.iter().find(is_base).and_then(|base| base.field("name").ok());
        let loader_name = field.as_ref().map(Global::new).transpose()?;
        Ok(Self { loader_name, classes: HashMap::new(), counts: HashMap::new() })
    }

    pub(crate) fn learn(&mut self, vm: &Live, tag: i64, class: &Class<'_>) -> Result {
        let (name, mut loader) = (class.name()?, None);
        if let Some(object) = class.loader()? {
            let (class, hash) = (object.class()?.name()?, object.identity_hash()?);
            let loader = loader.insert(Loader { class, name: None, hash });
            if let Some(field) = self.loader_name.as_ref().filter(|_| !loader.is_built_in()) {
                loader.name = field.get(vm)?.get(Some(&object)).unwrap_or_default();
            }
        }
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
