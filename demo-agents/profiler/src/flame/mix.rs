//! What the frames of one box were, and the colours that show it.

use jvmti::profile::FrameKind;

/// What a legend calls each sort of frame, and its colour.
pub(super) const SORTS: [(&str, &str); 7] = [
    ("compiled", "#f7a565"),
    ("inlined", "#72d2dc"),
    ("interpreted", "#bba6f3"),
    ("Java", "#f4cb55"),
    ("native", "#96d487"),
    ("class", "#94bcf2"),
    ("thread, label or note", "#d9d9d9"),
];
const JAVA: usize = 3;
pub(super) const NATIVE: usize = 4;
const CLASS: usize = 5;
const OTHER: usize = 6;

/// How the JDK's own code is set back from the application's.
pub(super) const JDK_OPACITY: f64 = 0.55;

/// An index into [`SORTS`].
pub(super) fn sort(kind: FrameKind) -> usize {
    match kind {
        FrameKind::Compiled => 0,
        FrameKind::Inlined => 1,
        FrameKind::Interpreted => 2,
        FrameKind::Java => JAVA,
        FrameKind::Native | FrameKind::Library => NATIVE,
        FrameKind::Class => CLASS,
        _ => OTHER,
    }
}

/// How a box looks. Many boxes have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Mix {
    /// Each sort that has any weight, and its percentage. They add up to 100.
    pub(super) shares: Vec<(usize, u8)>,
    pub(super) is_jdk: bool,
}

impl Mix {
    pub(super) fn new(name: &str, weights: &[u64; SORTS.len()]) -> Self {
        let total: u128 = weights.iter().copied().map(u128::from).sum();
        let (mut shares, mut sum, mut given) = (Vec::new(), 0, 0);
        for (sort, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0) {
            sum += u128::from(weight);
            let reached = ((100 * sum + total / 2) / total) as u8;
            shares.push((sort, reached - given));
            given = reached;
        }
        let packages = ["java.", "javax.", "jdk.", "sun."];
        let is_java = shares.iter().all(|&(sort, _)| sort <= JAVA);
        Self { shares, is_jdk: is_java && packages.iter().any(|it| name.starts_with(it)) }
    }

    /// For the frames that a graph adds.
    pub(super) fn other() -> Self {
        Self { shares: vec![(OTHER, 100)], is_jdk: false }
    }

    /// As in `70% compiled, 30% inlined`. It is empty where the name says as much.
    pub(super) fn words(&self) -> String {
        let words = |&(sort, percent): &(usize, u8)| match percent {
            0 => format!("under 1% {}", SORTS[sort].0),
            _ => format!("{percent}% {}", SORTS[sort].0),
        };
        match self.shares[..] {
            [(JAVA | CLASS | OTHER, _)] => String::new(),
            [(sort, _)] => SORTS[sort].0.to_owned(),
            _ => Vec::from_iter(self.shares.iter().map(words)).join(", "),
        }
    }
}

/// The words and colours of the sorts that occur, and a remark if any box is paler.
pub(super) fn legend<'m>(
    mixes: impl IntoIterator<Item = &'m Mix>,
) -> (Vec<(&'static str, &'static str)>, Option<&'static str>) {
    let (mut occurs, mut has_jdk) = ([false; SORTS.len()], false);
    for mix in mixes {
        has_jdk |= mix.is_jdk;
        for &(sort, _) in &mix.shares {
            occurs[sort] = true;
        }
    }
    let sorts = SORTS.into_iter().zip(occurs).filter(|(_, occurs)| *occurs).map(|(sort, _)| sort);
    (sorts.collect(), has_jdk.then_some("paler: the JDK"))
}
