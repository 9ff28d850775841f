//! Puts the steps of a path in words.

use std::collections::{BTreeSet, HashMap};

use jvmti::heap::{Heap, ReferenceKind};
use jvmti::prelude::*;

use crate::classes::Classes;
use crate::search::{Graph, Id, Link, Step};
use crate::threads::Threads;

/// How many of a group's threads are named.
const NAMED_THREADS: usize = 3;

pub(crate) struct Namer<'a> {
    graph: &'a Graph,
    classes: &'a Classes,
    loaded: &'a HashMap<i64, Class<'a>>,
    threads: Threads<'a>,
    /// In a group, like loaders are not told apart.
    is_group: bool,
    /// For each class asked about, the names of its fields by index.
    fields: HashMap<Id, Vec<String>>,
}

impl<'a> Namer<'a> {
    pub(crate) fn new(
        vm: &'a Live,
        heap: Heap<'a>,
        graph: &'a Graph,
        classes: &'a Classes,
        loaded: &'a HashMap<i64, Class<'a>>,
        is_group: bool,
    ) -> Result<Self> {
        let threads = Threads::new(vm, heap)?;
        Ok(Self { graph, classes, loaded, threads, is_group, fields: HashMap::new() })
    }

    /// `REFERENCE -> TYPE`, such as `java.util.HashMap.table -> java.util.HashMap$Node[]`.
    pub(crate) fn step(&mut self, step: &Step) -> String {
        let (how, to) = match *step {
            Step::Root(id) => return self.roots(&BTreeSet::from([id])),
            Step::Reference { from, link, to } => (self.link(from, link), to),
            Step::Untraced(id) => ("(not traced)".into(), id),
        };
        // A group says it of all its paths together.
        let is_chained = self.graph.is_chained(to) && !self.is_group;
        format!("{how} -> {}{}", self.object(to), if is_chained { " (chained)" } else { "" })
    }

    /// The same for all roots that differ only in their threads. It is for comparing, not for reading.
    pub(crate) fn root_in_any_thread(&self, id: Id) -> String {
        let (kind, object) = (&self.graph.roots[&id], self.object(id));
        let method = match kind {
            ReferenceKind::StackLocal(at) | ReferenceKind::JniLocal(at) => at.method,
            _ => None,
        };
        format!("root: {} {method:?} -> {object}", kind_of_root(kind))
    }

    /// The first step of paths whose roots differ only in their threads.
    pub(crate) fn roots(&mut self, ids: &BTreeSet<Id>) -> String {
        let Some(&first) = ids.first() else { return String::new() };
        let kind = &self.graph.roots[&first];
        let mut text = format!("root: {}", kind_of_root(kind));
        match kind {
            ReferenceKind::StackLocal(at) | ReferenceKind::JniLocal(at) => {
                if let Some(method) = self.threads.method(at) {
                    text += &format!(" of {method}");
                }
                text += &format!(" in thread {}", self.threads_of(ids));
            }
            ReferenceKind::Thread => text += &format!(" {}", self.threads_of(ids)),
            _ => {}
        }
        format!("{text} -> {}", self.object(first))
    }

    /// Such as `"a", "b", "c" and 7 more`.
    fn threads_of(&mut self, roots: &BTreeSet<Id>) -> String {
        let (mut seen, mut names) = (BTreeSet::new(), Vec::new());
        for root in roots {
            let (tag, id) = match self.graph.roots[root] {
                ReferenceKind::StackLocal(at) | ReferenceKind::JniLocal(at) => {
                    (at.thread_tag, at.thread_id)
                }
                _ => (i64::from(*root), None),
            };
            if seen.insert(id.ok_or(tag)) && names.len() < NAMED_THREADS {
                names.push(self.threads.name(tag, id));
            }
        }
        match seen.len() - names.len() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }

    /// A class that can be unloaded has its loader named, and so has any type whose name is not enough.
    fn object(&self, id: Id) -> String {
        let (names, class) = (&self.classes.names, i64::from(self.graph.class_of(id)));
        let (word, class, is_held) = if class == self.classes.class_class {
            let loader = names.loader(id.into());
            ("class ", id.into(), loader.is_some_and(|loader| !loader.is_built_in()))
        } else {
            ("", class, false)
        };
        let mut text = format!("{word}{}", names.class(class));
        if is_held || names.is_shared(class) {
            text += &format!(" (loader {})", names.describe_loader(class, !self.is_group));
        }
        text
    }

    fn link(&mut self, from: Id, link: Link) -> String {
        let class = self.graph.class_of(from);
        match link {
            Link::Field(index) => self.field(class, index),
            Link::SoftField(index) => format!("{} (not strong)", self.field(class, index)),
            Link::StaticField(index) => format!("static {}", self.field(from, index)),
            Link::Element(index) => format!("[{index}]"),
            Link::AnyElement => "[*]".into(),
            Link::Run(steps) => format!("({steps} steps omitted)"),
            Link::Unwalked(index) => {
                format!("java.lang.Class.{}", self.classes.unwalked.fields[index as usize])
            }
            Link::Class => "its class".into(),
            Link::Loader => "its loader".into(),
            Link::Defined => "one of its classes".into(),
            Link::Superclass => "its superclass".into(),
            Link::Interface => "its interface".into(),
            Link::ConstantPool => "its constant pool".into(),
            Link::Signers => "its signers".into(),
            Link::ProtectionDomain => "its protection domain".into(),
            Link::Same | Link::Other => "a reference".into(),
        }
    }

    /// A class that was unloaded after the walk has only numbers for its fields.
    fn field(&mut self, class: Id, index: u32) -> String {
        let names = self.fields.entry(class).or_insert_with(|| {
            let fields =
                self.loaded.get(&class.into()).and_then(|class| class.indexed_fields().ok());
            fields.iter().flatten().map(Field::to_string).collect()
        });
        let name = names.get(index as usize).cloned();
        name.unwrap_or_else(|| {
            format!("{}.(field {index})", self.classes.names.class(class.into()))
        })
    }
}

fn kind_of_root(kind: &ReferenceKind) -> &'static str {
    match kind {
        ReferenceKind::StackLocal(_) => "local variable",
        ReferenceKind::JniLocal(_) => "JNI local",
        ReferenceKind::JniGlobal => "JNI global",
        ReferenceKind::SystemClass => "system class",
        ReferenceKind::Monitor => "monitor",
        ReferenceKind::Thread => "live thread",
        _ => "held by the JVM",
    }
}
