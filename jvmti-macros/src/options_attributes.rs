//! Reads `#[option(...)]` and doc comments for the options derives.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Result};

use crate::library::Library;

/// What an attribute sits on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Field,
    Variant,
}

/// A key, or a value of an enum, as the agent's user spells it.
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) default: Option<String>,
    pub(crate) is_required: bool,
    /// Other names of a value.
    pub(crate) aliases: Vec<String>,
    /// The endings of files that ask for a value, without the dot.
    pub(crate) endings: Vec<String>,
    span: Span,
}

impl Entry {
    pub(crate) fn read(ident: &Ident, attributes: &[Attribute], owner: Owner) -> Result<Self> {
        let (mut rename, mut default) = (None, None);
        let (mut is_required, mut aliases, mut endings) = (false, Vec::new(), Vec::new());
        for attribute in attributes.iter().filter(|a| a.path().is_ident("option")) {
            attribute.parse_nested_meta(|meta| match owner {
                _ if meta.path.is_ident("rename") => set_once(&mut rename, &meta),
                Owner::Field if meta.path.is_ident("default") => set_once(&mut default, &meta),
                Owner::Field if meta.path.is_ident("required") => {
                    is_required = true;
                    Ok(())
                }
                Owner::Field => Err(meta.error("expected `default = \"...\"`, `rename = \"...\"` or `required`")),
                Owner::Variant if meta.path.is_ident("alias") => {
                    text(&meta).map(|alias| aliases.push(alias.value()))
                }
                Owner::Variant if meta.path.is_ident("ending") => {
                    text(&meta).map(|it| endings.push(it.value().trim_start_matches('.').to_owned()))
                }
                Owner::Variant => Err(meta.error(
                    "expected `rename`, `alias` or `ending`; for a default, derive `Default` and mark the variant `#[default]`",
                )),
            })?;
        }
        let (name, span) = match rename {
            Some(name) => (name.value(), name.span()),
            None => (kebab_case(&ident.unraw().to_string()), ident.span()),
        };
        let is_syntax = |c: char| c.is_whitespace() || ",=\"'".contains(c);
        if letters(&name).is_empty() || name.contains(is_syntax) {
            return Err(Error::new(
                span,
                "a name needs a letter or digit, and cannot hold spaces, quotes, `,` or `=`",
            ));
        }
        if owner == Owner::Field && letters(&name) == "help" {
            return Err(Error::new(span, "`help` is built in; give this option another name"));
        }
        if let (true, Some(default)) = (is_required, &default) {
            return Err(Error::new(default.span(), "a key that is `required` has no default"));
        }
        Ok(Self {
            name,
            is_required,
            default: default.map(|text| text.value()),
            aliases,
            endings,
            span,
        })
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}

fn text(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let expected = "expected text in quotes, as a user would type it";
    meta.value()?.parse().map_err(|error| Error::new(error.span(), expected))
}

fn set_once(slot: &mut Option<LitStr>, meta: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(text(meta)?) {
        Some(_) => Err(Error::new_spanned(&meta.path, "this is given twice")),
        None => Ok(()),
    }
}

/// Reads `#[option]` on the type itself.
pub(crate) fn read_library(attributes: &[Attribute]) -> Result<Library> {
    let mut library = Library::default();
    for attribute in attributes.iter().filter(|a| a.path().is_ident("option")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("crate") {
                return Err(
                    meta.error("expected `crate = …`; the rest belongs on a field or variant")
                );
            }
            library.read(&meta)
        })?;
    }
    Ok(library)
}

/// Refuses two names that the parser could not tell apart.
pub(crate) fn refuse_clashes(entries: &[Entry]) -> Result<()> {
    for (index, entry) in entries.iter().enumerate() {
        let mut earlier = entries[..index].iter().flat_map(Entry::names);
        let clashes = |other: &&String| entry.names().any(|name| letters(name) == letters(other));
        if let Some(other) = earlier.find(clashes) {
            let message =
                format!("this name clashes with `{other}`: letter case, `-` and `_` do not count");
            return Err(Error::new(entry.span, message));
        }
    }
    Ok(())
}

/// The text of a doc comment.
pub(crate) fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|a| a.path().is_ident("doc")).filter_map(|attribute| {
        match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        }
    });
    let lines = lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn letters(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

/// Turns both `max_depth` and `MaxDepth` into `max-depth`.
fn kebab_case(ident: &str) -> String {
    let mut name = String::new();
    let mut is_in_word = false;
    for c in ident.trim_matches('_').chars() {
        if c == '_' || (c.is_uppercase() && is_in_word) {
            name.push('-');
        }
        name.extend(c.to_lowercase().filter(|&c| c != '_'));
        is_in_word = c.is_lowercase() || c.is_numeric();
    }
    name
}
