//! Flame graphs, as a page or as an image.

use std::collections::HashMap;
use std::io::{self, Write};

use inferno::flamegraph::{self, Palette, color::BasicPalette};
use jvmti::control::Coverage;
use jvmti::profile::Stacks;
use quick_xml::escape::{escape, unescape};

use crate::options::Mode;

/// Only this many boxes are drawn, the widest. A box of the image takes about 300 bytes, and one of
/// the page 20.
const MOST_IN_IMAGE: usize = 10_000;
const MOST_IN_PAGE: usize = 250_000;
/// The characters that fit across the image.
const MOST_IN_SUBTITLE: usize = 160;

/// inferno refuses to draw nothing.
const EMPTY_IMAGE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="70">
<rect width="100%" height="100%" fill="white"/>
<text x="600" y="30" text-anchor="middle" font-family="sans-serif">No samples were taken</text>
<text x="600" y="54" text-anchor="middle" font-family="sans-serif" font-size="12">COVERS</text>
</svg>
"#;

struct Node<'t> {
    name: &'t str,
    depth: usize,
    weight: u64,
}

struct Graph<'t> {
    /// Each comes before its callees.
    nodes: Vec<Node<'t>>,
    total: u64,
    left_out: usize,
}

impl<'t> Graph<'t> {
    /// `collapsed` is sorted, so stacks that begin alike are neighbours.
    fn new(collapsed: &'t str, most: usize) -> Self {
        let (mut nodes, mut path, mut total) = (Vec::<Node<'t>>::new(), Vec::<usize>::new(), 0u64);
        for (stack, weight) in collapsed.lines().filter_map(|line| line.split_once(' ')) {
            let weight: u64 = weight.parse().unwrap_or(0);
            total = total.saturating_add(weight);
            for (depth, name) in stack.split(';').enumerate() {
                if path.get(depth).is_none_or(|&known| nodes[known].name != name) {
                    path.truncate(depth);
                    path.push(nodes.len());
                    nodes.push(Node { name, depth, weight: 0 });
                }
                nodes[path[depth]].weight = nodes[path[depth]].weight.saturating_add(weight);
            }
        }
        // Among equals the outer boxes win, so a box is never kept without its caller.
        let rank = |index: usize, node: &Node<'_>| (u64::MAX - node.weight, node.depth, index);
        let mut ranks =
            Vec::from_iter(nodes.iter().enumerate().map(|(index, node)| rank(index, node)));
        let first_out = (ranks.len() > most).then(|| *ranks.select_nth_unstable(most).1);
        let kept = nodes.into_iter().enumerate();
        let kept =
            kept.filter(|(index, node)| first_out.is_none_or(|out| rank(*index, node) < out));
        Self {
            nodes: kept.map(|(_, node)| node).collect(),
            total,
            left_out: ranks.len().saturating_sub(most),
        }
    }

    fn remark(&self) -> Option<String> {
        (self.left_out > 0).then(|| format!("The {} narrowest frames are left out", self.left_out))
    }

    /// Collapsed stacks again. What was left out is added to its callers, so every box keeps its width.
    fn lines(&self) -> Vec<String> {
        let mut own = Vec::from_iter(self.nodes.iter().map(|node| node.weight));
        let (mut callers, mut outside) = (Vec::<usize>::new(), self.total);
        for (index, node) in self.nodes.iter().enumerate() {
            callers.truncate(node.depth);
            let rest = callers.last().map_or(&mut outside, |&caller| &mut own[caller]);
            *rest = rest.saturating_sub(node.weight);
            callers.push(index);
        }
        let mut lines = Vec::from_iter((outside > 0).then(|| format!("[narrow] {outside}")));
        let mut path = Vec::new();
        for (node, own) in self.nodes.iter().zip(own) {
            path.truncate(node.depth);
            path.push(node.name);
            lines.extend((own > 0).then(|| format!("{} {own}", path.join(";"))));
        }
        lines
    }
}

fn collapsed(stacks: &Stacks) -> io::Result<String> {
    let mut text = Vec::new();
    stacks.write_collapsed(&mut text)?;
    String::from_utf8(text).map_err(io::Error::other)
}

pub(crate) fn write_page(
    out: &mut dyn Write,
    mode: Mode,
    stacks: &Stacks,
    covers: &Coverage,
) -> io::Result<()> {
    let text = collapsed(stacks)?;
    let (graph, mut names, mut numbers) =
        (Graph::new(&text, MOST_IN_PAGE), Vec::new(), HashMap::new());
    let boxes = Vec::from_iter(graph.nodes.iter().flat_map(|node| {
        let number = *numbers.entry(node.name).or_insert_with(|| {
            names.push(node.name);
            names.len() - 1
        });
        [node.depth as u64, number as u64, node.weight]
    }));
    let data = serde_json::json!({
        "title": mode.title(), "unit": mode.unit(), "remark": graph.remark(), "covers": covers.to_string(),
        "total": graph.total, "names": names, "boxes": boxes,
    });
    // No name can then end the script.
    let data = data.to_string().replace('<', "\\u003c");
    out.write_all(include_str!("flame.html").replacen("DATA", &data, 1).as_bytes())
}

pub(crate) fn write_image(
    out: &mut dyn Write,
    mode: Mode,
    stacks: &Stacks,
    covers: &Coverage,
) -> io::Result<()> {
    let text = collapsed(stacks)?;
    if text.is_empty() {
        return out
            .write_all(EMPTY_IMAGE.replace("COVERS", &escape(covers.to_string())).as_bytes());
    }
    let (unit, colors) = match mode {
        Mode::Alloc(_) | Mode::Live(_) => ("bytes", BasicPalette::Hot),
        Mode::Cpu(_) => ("ns", BasicPalette::Hot),
        Mode::Wall(_) => ("ns", BasicPalette::Aqua),
        Mode::Lock(_) => ("ns", BasicPalette::Io),
    };
    let (graph, mut options) = (Graph::new(&text, MOST_IN_IMAGE), flamegraph::Options::default());
    options.title =
        graph.remark().map_or(mode.title().into(), |it| format!("{}. {it}", mode.title()));
    (options.subtitle, options.count_name) = (Some(covers.to_string()), unit.into());
    (options.colors, options.deterministic) = (Palette::Basic(colors), true);
    // With the default, the last letters of a label are hidden by the next box.
    options.font_width = 0.64;
    let mut image = Vec::new();
    flamegraph::from_lines(&mut options, graph.lines().iter().map(String::as_str), &mut image)?;
    let mut image = String::from_utf8(image).map_err(io::Error::other)?;
    if covers.to_string().chars().count() > MOST_IN_SUBTITLE {
        let narrowed = r#"<text id="subtitle" textLength="98%" lengthAdjust="spacingAndGlyphs""#;
        image = image.replacen(r#"<text id="subtitle""#, narrowed, 1);
    }
    image.split_inclusive("</g>").try_for_each(|group| {
        out.write_all(with_end_of_name(group).as_deref().unwrap_or(group).as_bytes())
    })
}

/// inferno's script labels a narrow box with the end of its name, where the method is. But the label
/// that it writes for viewers that run no script is the start.
fn with_end_of_name(group: &str) -> Option<String> {
    let (name, _) = group.rsplit_once("<title>")?.1.split_once(' ')?;
    let (before, start) = group.strip_suffix("..</text></g>")?.rsplit_once('>')?;
    let (name, room) = (unescape(name).ok()?, unescape(start).ok()?.chars().count());
    let end = String::from_iter(name.chars().skip(name.chars().count().saturating_sub(room)));
    Some(format!("{before}>..{}</text></g>", escape(end)))
}
