//! Keeps two writers from sharing a file, whether they are agents in one JVM or JVMs of their own.
//!
//! A writer claims its path when it loads, and may write only much later. So the claim cannot be a
//! lock on the file, which need not exist and which each report replaces.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::{process, ptr};

use super::file::link_target;
use super::os;
use super::voice::{LOADING, Loading, advise};
use crate::runtime::lock;

/// Those of this library, which an agent may ask for again.
static CLAIMS: Mutex<Vec<Weak<Claim>>> = Mutex::new(Vec::new());

pub(super) struct Claim {
    wanted: PathBuf,
    /// Where to write: the path that was wanted, or one beside it.
    pub(super) path: PathBuf,
    owner: Option<Loading>,
    _lock: Option<File>,
}

/// What came of asking the system for a path.
pub(super) enum Lock {
    Held(File),
    Taken,
    /// This file system cannot say.
    Unknown,
}

impl Claim {
    pub(super) fn new(path: &Path) -> Arc<Self> {
        let (target, asker) = (link_target(path), LOADING.get());
        let folder = target.parent().and_then(|folder| folder.canonicalize().ok());
        let wanted =
            folder.zip(target.file_name()).map_or(target.clone(), |(to, name)| to.join(name));
        let mut claims = lock(&CLAIMS);
        claims.retain(|claim| claim.strong_count() > 0);
        let mut own = claims.iter().filter_map(Weak::upgrade);
        if let Some(claim) = own.find(|claim| claim.covers(&wanted) && claim.is_for(asker)) {
            return claim;
        }
        let tags = (1..).map(|number| match number {
            1 => process::id().to_string(),
            _ => format!("{}-{number}", process::id()),
        });
        let others = tags.map(|tag| beside(&target, &tag)).filter(|other| !other.exists());
        let take = |path: PathBuf| match os::lock_name(&link_target(&path)) {
            Lock::Held(lock) => Some((path, Some(lock))),
            Lock::Unknown => Some((path, None)),
            Lock::Taken => None,
        };
        let mut choices = std::iter::once(path.to_owned()).chain(others);
        let (chosen, _lock) = choices.find_map(take).expect("the choices never end");
        let claim = Arc::new(Self { wanted, path: chosen, owner: asker, _lock });
        claims.push(Arc::downgrade(&claim));
        drop(claims);
        if claim.path != path {
            let (wanted, instead) = (path.display(), claim.path.display());
            advise(format_args!(
                "another agent or JVM writes to {wanted}; this one writes to {instead}"
            ));
        }
        claim
    }

    /// Whether this is not the path that was wanted.
    pub(super) fn is_beside(&self) -> bool {
        link_target(&self.path).file_name() != self.wanted.file_name()
    }

    fn covers(&self, path: &Path) -> bool {
        let name = link_target(&self.path).file_name().map(|name| self.wanted.with_file_name(name));
        self.wanted == path || name.is_some_and(|own| own == path)
    }

    /// A later attach may name its agent's file again. A second load at launch is a second writer.
    fn is_for(&self, asker: Option<Loading>) -> bool {
        self.owner.zip(asker).is_none_or(|(owner, asker)| {
            ptr::eq(owner.voice, asker.voice)
                && asker.launch_number.is_none_or(|number| Some(number) == owner.launch_number)
        })
    }
}

/// `gc.txt` becomes `gc.TAG.txt`, and `cpu.pb.gz` becomes `cpu.TAG.pb.gz`, and so keeps its format.
pub(super) fn beside(path: &Path, tag: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz")) {
        name = beside(Path::new(&name), tag).into();
    } else {
        name.push(format!(".{tag}"));
    }
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
