//! Names the threads and the frames that hold roots.

use std::collections::HashMap;

use jvmti::heap::{Heap, StackRoot};
use jvmti::prelude::*;

/// How far below its depth in the walk we look for a frame. Its thread has been running since.
const STACK_GROWTH: usize = 1024;

pub(crate) struct Threads<'a> {
    vm: &'a Live,
    heap: Heap<'a>,
    by_id: HashMap<u64, Thread<'a>>,
    by_tag: HashMap<i64, Option<Thread<'a>>>,
    /// By thread and method, so that a deep stack is not taken again for each of its roots.
    methods: HashMap<(Option<u64>, Option<MethodId>), Option<String>>,
}

impl<'a> Threads<'a> {
    pub(crate) fn new(vm: &'a Live, heap: Heap<'a>) -> Result<Self> {
        let (mut by_id, mut by_tag) = (HashMap::new(), HashMap::from([(0, None)]));
        for thread in vm.threads()? {
            by_tag.entry(heap.tag(&thread)?).or_insert_with(|| Some(thread.clone()));
            if let Ok(id) = thread.id() {
                by_id.insert(id, thread);
            }
        }
        Ok(Self { vm, heap, by_id, by_tag, methods: HashMap::new() })
    }

    /// A virtual thread, or one that has ended, is not listed by the JVM, so only its tag leads to it.
    fn find(&mut self, tag: i64, id: Option<u64>) -> Option<Thread<'a>> {
        if let Some(thread) = id.and_then(|id| self.by_id.get(&id)) {
            return Some(thread.clone());
        }
        let fetch = || self.heap.tagged(self.vm, &[tag]).ok()?.pop()?.0.cast().ok();
        self.by_tag.entry(tag.max(0)).or_insert_with(fetch).clone()
    }

    /// Its name in quotes, or its id if it has no name.
    pub(crate) fn name(&mut self, tag: i64, id: Option<u64>) -> String {
        let thread = self.find(tag, id);
        let name = thread.as_ref().and_then(|thread| thread.name().ok()).unwrap_or_default();
        match id.or_else(|| thread?.id().ok()) {
            _ if !name.is_empty() => format!("\"{name}\""),
            Some(id) => format!("#{id}"),
            None => "(ended)".into(),
        }
    }

    /// The frame's method, if its thread is still in it.
    pub(crate) fn method(&mut self, at: &StackRoot) -> Option<String> {
        let thread = self.find(at.thread_tag, at.thread_id)?;
        let look = || {
            let stack = thread.stack(at.depth + STACK_GROWTH).ok()?;
            let mut methods = stack.iter().map(Location::method);
            methods.find(|method| Some(method.id()) == at.method).map(|method| method.to_string())
        };
        self.methods.entry((at.thread_id, at.method)).or_insert_with(look).clone()
    }
}
