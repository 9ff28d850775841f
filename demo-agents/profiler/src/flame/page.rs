//! The flame graph as a page, which draws itself.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use jvmti::control::Coverage;
use jvmti::profile::Stacks;
use serde_json::json;

use super::SEARCH;
use super::graph::Graph;
use super::mix::{self, JDK_OPACITY, Mix, NATIVE, SORTS};
use crate::options::Mode;

/// Only this many boxes are drawn, the widest. One takes about 20 bytes.
const MOST: usize = 250_000;

/// Gives each different value the next number.
fn number<T: Eq + Hash>(known: &mut HashMap<T, u64>, value: T) -> u64 {
    let next = known.len() as u64;
    *known.entry(value).or_insert(next)
}

fn in_order<T>(known: HashMap<T, u64>) -> Vec<T> {
    let mut all = Vec::from_iter(known);
    all.sort_unstable_by_key(|&(_, number)| number);
    all.into_iter().map(|(value, _)| value).collect()
}

pub(crate) fn write(
    out: &mut dyn Write,
    mode: Mode,
    stacks: &Stacks,
    covers: &Coverage,
) -> io::Result<()> {
    let snapshot = stacks.snapshot();
    let graph = Graph::new(&snapshot, MOST);
    let (mut names, mut mixes, mut boxes) = (HashMap::new(), HashMap::new(), Vec::new());
    for node in &graph.nodes {
        let (name, mix) = (number(&mut names, node.name()), number(&mut mixes, node.mix()));
        boxes.extend([node.depth as u64, name, node.weight, mix]);
    }
    let mixes = in_order(mixes);
    let look = |mix: &Mix| {
        let bands = mix.shares.iter().map(|&(sort, percent)| (SORTS[sort].1, percent));
        json!({
            "bands": Vec::from_iter(bands), "words": mix.words(),
            "opacity": if mix.is_jdk { JDK_OPACITY } else { 1.0 },
            "isNative": mix.shares.iter().any(|&(sort, _)| sort == NATIVE),
        })
    };
    let data = json!({
        "title": mode.title(), "unit": mode.unit(), "remark": graph.remark(), "covers": covers.to_string(),
        "total": graph.total, "legend": mix::legend(&mixes), "looks": Vec::from_iter(mixes.iter().map(look)),
        "names": in_order(names), "boxes": boxes,
    });
    // No name can then end the script.
    let data = data.to_string().replace('<', "\\u003c");
    let page = include_str!("page.html").replacen("SEARCH;", SEARCH, 1).replacen("DATA", &data, 1);
    out.write_all(page.as_bytes())
}
