//! The flame graph as an image.
//!
//! inferno lays the boxes out, and brings the script that zooms. It reads collapsed stacks, which
//! cannot hold every name, and colours by name. So it gets each box's number for a name, and the names
//! and colours are put in afterwards.

use std::collections::HashMap;
use std::io::{self, Write};

use inferno::flamegraph::{self, color::BackgroundColor, color::Color};
use jvmti::control::Coverage;
use jvmti::profile::Stacks;
use quick_xml::escape::escape;

use super::SEARCH;
use super::graph::{Graph, visible};
use super::mix::{self, JDK_OPACITY, Mix, SORTS};
use crate::options::Mode;

/// Only this many boxes are drawn, the widest. One takes about 300 bytes.
const MOST: usize = 10_000;
/// In pixels: the width of all the boxes, and that of a letter with a little to spare.
const WIDTH: f64 = 1180.0;
const LETTER: f64 = 7.6;
const LEGEND_HEIGHT: usize = 20;

/// inferno refuses to draw nothing.
const EMPTY: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="70">
<rect width="100%" height="100%" fill="white"/>
<text x="600" y="30" text-anchor="middle" font-family="sans-serif">No samples were taken</text>
<text x="600" y="54" text-anchor="middle" font-family="sans-serif" font-size="12">COVERS</text>
</svg>
"#;

pub(crate) fn write(
    out: &mut dyn Write,
    mode: Mode,
    stacks: &Stacks,
    covers: &Coverage,
) -> io::Result<()> {
    let (snapshot, covers) = (stacks.snapshot(), visible(&covers.to_string()));
    if snapshot.is_empty() {
        return out.write_all(EMPTY.replace("COVERS", &escape(covers)).as_bytes());
    }
    let (graph, mut options) = (Graph::new(&snapshot, MOST), flamegraph::Options::default());
    let is_long = covers.chars().count() as f64 * LETTER > WIDTH;
    options.title =
        graph.remark().map_or(mode.title().into(), |it| format!("{}. {it}", mode.title()));
    options.subtitle = Some(covers);
    options.count_name = mode.unit().replace("nanoseconds", "ns");
    options.name_type = String::new();
    options.bgcolors = Some(BackgroundColor::Flat(Color { r: 255, g: 255, b: 255 }));
    let mut image = Vec::new();
    flamegraph::from_lines(&mut options, lines(&graph).iter().map(String::as_str), &mut image)?;
    let mut image = String::from_utf8(image).map_err(io::Error::other)?;
    if is_long {
        let narrowed = r#"<text id="subtitle" textLength="98%" lengthAdjust="spacingAndGlyphs""#;
        image = image.replacen(r#"<text id="subtitle""#, narrowed, 1);
    }
    let image = finish(&image, &graph).ok_or(io::Error::other("inferno's image has a new form"))?;
    out.write_all(image.as_bytes())
}

/// Collapsed stacks of numbers. What was left out is added to its callers, so every box keeps its width.
fn lines(graph: &Graph<'_>) -> Vec<String> {
    let mut own = Vec::from_iter(graph.nodes.iter().map(|node| node.weight));
    let (mut callers, mut outside) = (Vec::<usize>::new(), graph.total);
    for (index, node) in graph.nodes.iter().enumerate() {
        callers.truncate(node.depth);
        let rest = callers.last().map_or(&mut outside, |&caller| &mut own[caller]);
        *rest = rest.saturating_sub(node.weight);
        callers.push(index);
    }
    let mut lines = Vec::from_iter((outside > 0).then(|| format!("[narrow] {outside}")));
    let mut path = Vec::new();
    for (index, (node, own)) in graph.nodes.iter().zip(own).enumerate() {
        path.truncate(node.depth);
        // inferno sorts them as text.
        path.push(format!("{index:05}"));
        lines.extend((own > 0).then(|| format!("{} {own}", path.join(";"))));
    }
    lines
}

/// Splits `text` round what stands between `open` and `close`, and leaves those two out.
fn around<'t>(text: &'t str, open: &str, close: &str) -> Option<[&'t str; 3]> {
    let (before, rest) = text.split_once(open)?;
    rest.split_once(close).map(|(inside, after)| [before, inside, after])
}

/// Puts in the names, the colours, the legend and the search.
fn finish(image: &str, graph: &Graph<'_>) -> Option<String> {
    let mut groups = image.strip_suffix("</svg></svg>")?.split("<g><title>");
    let head = groups.next()?;
    let height: usize = around(head, " height=\"", "\"")?[1].parse().ok()?;
    let taller = height + LEGEND_HEIGHT;
    let mut text = head
        .replacen(&format!(" height=\"{height}\""), &format!(" height=\"{taller}\""), 2)
        .replacen(&format!(" {height}\""), &format!(" {taller}\""), 1);
    let mut mixes = HashMap::new();
    for group in groups {
        text += &draw(group, graph, &mut mixes)?;
    }
    text += "</svg>";
    let mut mixes = Vec::from_iter(mixes);
    mixes.sort_unstable_by_key(|&(_, number)| number);
    text.extend(mixes.iter().map(|(mix, number)| gradient(mix, *number)));
    text += &legend(mixes.iter().map(|(mix, _)| mix), height);
    let style = "#frames rect { stroke: white; stroke-width: 0.4 } #search { opacity: 0.7 } \
                 text { white-space: pre }";
    let script = include_str!("image.js");
    Some(format!("{text}<style>{style}</style><script><![CDATA[{SEARCH}{script}]]></script></svg>"))
}

/// One box, from inferno's `00012 (5 ns, 1%)</title><rect fill="…"/><text>00012</text></g>`.
fn draw(group: &str, graph: &Graph<'_>, mixes: &mut HashMap<Mix, usize>) -> Option<String> {
    let [number, figures, rest] = around(group, " (", ")</title>")?;
    let [rect, _, rest] = around(rest, " fill=\"", "\"")?;
    let (rest, _) = rest.strip_suffix("</text></g>")?.rsplit_once('>')?;
    let node = number.parse().ok().and_then(|index: usize| graph.nodes.get(index));
    let (name, mix) = node.map_or((number.to_owned(), Mix::other()), |it| (it.name(), it.mix()));

    // For viewers that run no script. Like the script, it keeps the end, where the method is.
    let percent: f64 = around(rect, " width=\"", "%")?[1].parse().ok()?;
    let (room, length) = ((percent / 100.0 * WIDTH / LETTER) as usize, name.chars().count());
    let label = match room {
        _ if length < room => name.clone(),
        0..4 => String::new(),
        _ => "..".chars().chain(name.chars().skip(length + 3 - room)).collect(),
    };
    let words = mix.words();
    let separator = if words.is_empty() { "" } else { "; " };
    let (name, label, next) = (escape(name), escape(label), mixes.len());
    let fill = mixes.entry(mix).or_insert(next);
    Some(format!(
        "<g><title>{name} ({figures}{separator}{words})</title>\
         {rect} fill=\"url(#m{fill})\"{rest}>{label}</text></g>"
    ))
}

/// A band for each sort of frame, as high as its share.
fn gradient(mix: &Mix, number: usize) -> String {
    let opacity = if mix.is_jdk { JDK_OPACITY } else { 1.0 };
    let (mut stops, mut top) = (String::new(), 0);
    for &(sort, percent) in &mix.shares {
        let colour = SORTS[sort].1;
        for offset in [top, top + percent] {
            stops += &format!(
                r#"<stop offset="{offset}%" stop-color="{colour}" stop-opacity="{opacity}"/>"#
            );
        }
        top += percent;
    }
    format!(r#"<linearGradient id="m{number}" x2="0" y2="1">{stops}</linearGradient>"#)
}

fn legend<'m>(mixes: impl Iterator<Item = &'m Mix>, top: usize) -> String {
    let ((sorts, remark), mut text, mut x) = (mix::legend(mixes), String::new(), 10);
    for (words, colour) in sorts {
        text += &format!(r#"<rect x="{x}" y="{top}" width="12" height="12" fill="{colour}"/>"#);
        text += &format!(r#"<text x="{}" y="{}">{words}</text>"#, x + 16, top + 10);
        x += 32 + (words.len() as f64 * LETTER) as usize;
    }
    text.extend(remark.map(|it| format!(r#"<text x="{x}" y="{}">{it}</text>"#, top + 10)));
    format!(r#"<g id="legend">{text}</g>"#)
}
