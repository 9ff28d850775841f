//! Follows each `show=` for a record, and remembers why one has never fitted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jvmti::java::Modifiers;
use jvmti::prelude::*;
use jvmti::sync::PauseMutex;
use serde::Serialize;

use super::Shown;
use super::path::{Found, Path, fields};

const MOST_REASONS: usize = 5;

/// A path that has been tried, and has never led to a value.
#[derive(Clone, Serialize)]
pub(crate) struct Unfit {
    pub(crate) path: String,
    pub(crate) reasons: Vec<String>,
}

#[derive(Default)]
struct Tries {
    has_fitted: bool,
    /// Those of the tries that got furthest come first.
    reasons: BTreeSet<(Reverse<usize>, String)>,
}

pub(crate) struct Show(Vec<(Path, PauseMutex<Tries>)>);

impl Show {
    pub(crate) fn new(paths: &[Path]) -> Self {
        Self(paths.iter().map(|it| (it.clone(), PauseMutex::new(Tries::default()))).collect())
    }

    /// The values of the paths that fit, from the variables that they can start at.
    pub(crate) fn follow(
        &self,
        variables: &[(String, Value<'_>)],
        most: usize,
    ) -> Result<BTreeMap<String, Shown>> {
        let mut shown = BTreeMap::new();
        for (path, tries) in &self.0 {
            let start = variables.iter().rfind(|(name, _)| name == path.start());
            let found = start.map(|(_, value)| path.follow(value.clone(), most)).transpose()?;
            let (done, reason) = match found {
                Some(Found::Value(value)) => {
                    tries.with(|tries| tries.has_fitted = true);
                    shown.insert(path.to_string(), value);
                    continue;
                }
                Some(Found::Null(done)) => {
                    shown.insert(path.to_string(), Shown::of(&Value::Null, most)?);
                    (done, format!("{} is null", path.first(done)))
                }
                _ if tries.with(|tries| tries.has_fitted) => continue,
                Some(Found::Misfit(done, value)) => {
                    (done, format!("{} is {}", path.first(done), describe(&value)?))
                }
                Some(Found::Whole(done)) => {
                    (done, format!("{} is not a byte[] or a char[]", path.first(done)))
                }
                None => {
                    let names = list(variables.iter().map(|(name, _)| name.clone()).collect());
                    (0, format!("there is no {}; the variables are: {names}", path.start()))
                }
            };
            tries.with(|Tries { reasons, .. }| {
                reasons.insert((Reverse(done), reason));
                if reasons.len() > MOST_REASONS {
                    reasons.pop_last();
                }
            });
        }
        Ok(shown)
    }

    pub(crate) fn unfit(&self) -> Vec<Unfit> {
        let unfit = self.0.iter().filter_map(|(path, tries)| {
            tries.with(|tries| {
                let reasons = Vec::from_iter(tries.reasons.iter().map(|(_, it)| it.clone()));
                let is_unfit = !tries.has_fitted && !reasons.is_empty();
                is_unfit.then(|| Unfit { path: path.to_string(), reasons })
            })
        });
        unfit.collect()
    }
}

fn describe(value: &Value<'_>) -> Result<String> {
    let Value::Object(object) = value else { return Ok("a primitive".to_owned()) };
    let mut names = Vec::new();
    if object.class()?.is_array()? {
        names.push("length".to_owned());
    }
    for field in fields(value)? {
        if !field.modifiers()?.contains(Modifiers::STATIC) {
            names.push(field.name()?);
        }
    }
    Ok(format!("a {}, whose fields are: {}", object.class()?.name()?, list(names)))
}

fn list(names: Vec<String>) -> String {
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
