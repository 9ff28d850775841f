//! Drives the name cache and the stack table. A program gives orders by throwing `Order`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use jvmti::prelude::*;
use jvmti::profile::{Entry, NamedFrame, Names, Stack, Stacks};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: upheld by the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: upheld by the caller.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Options)]
struct Settings {
    /// The limit of the cache, and of the table.
    #[option(default = "500000000")]
    limit: usize,
}

#[derive(Default)]
struct Profile {
    names: Names,
    stacks: Stacks,
    named: Vec<NamedFrame>,
    entries: Mutex<Option<Guard>>,
    /// The number of method entries, and the count of allocations at two of them.
    entered: AtomicUsize,
    marks: [AtomicUsize; 2],
    first: OnceLock<(MethodId, Option<u32>)>,
    /// What the first stack makes the library keep: HotSpot's tables, with the `hotspot` feature.
    fixed_bytes: AtomicUsize,
    replacement: Mutex<Option<Vec<u8>>>,
}

#[jvmti_agent]
impl Agent for Profile {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let Settings { limit } = load.options()?;
        let sources = Capabilities::GET_SOURCE_FILE_NAME | Capabilities::GET_LINE_NUMBERS;
        let changes = Capabilities::REDEFINE_CLASSES | Capabilities::RETRANSFORM_CLASSES;
        load.add_capabilities(sources | changes)?.keep();
        load.set_delivery(Event::MethodEntry, Delivery::Deferred);
        load.set_delivery(Event::ClassFileLoadHook, Delivery::Deferred);
        let (names, stacks) = (Names::with_limit(limit), Stacks::with_limit(limit));
        Ok(Self { names, stacks, named: vec![NamedFrame::thread("t")], ..Self::default() })
    }

    fn exception(&self, vm: &Live, event: &Thrown<'_>) -> Result {
        if event.exception().class()?.name()? != "Order" {
            return Ok(());
        }
        let order: String = event.exception().get_field("text")?;
        let caller = vm.frame(1)?;
        let caller = caller.location();
        match order.split_once(' ').unwrap_or((&order, "")) {
            ("where", _) => println!("{}", self.names.location(caller)?),
            ("look", _) => drop(self.names.location(caller)?),
            ("redefine", path) => {
                let class = vm.find_class("Target")?;
                let done = vm.redefine_classes(&[(&class, &std::fs::read(path)?)]);
                println!("redefined: {}", done.is_ok());
            }
            ("retransform", path) => {
                *self.replacement.lock()? = Some(std::fs::read(path)?);
                let _hook = vm.subscribe(Event::ClassFileLoadHook)?;
                vm.retransform_classes(&[vm.find_class("Target")?])?;
            }
            ("record", _) => {
                if self.first.set((caller.method().id(), caller.index())).is_ok() {
                    let before = LIVE_BYTES.load(Relaxed);
                    vm.with_stack(1, |_| Ok(()))?;
                    self.fixed_bytes.store(LIVE_BYTES.load(Relaxed) - before, Relaxed);
                }
                self.names.location(caller)?;
                let class = caller.method().class()?;
                vm.with_stack(64, |stack| {
                    self.stacks.add(Entry::from(stack).with_class(&class), 3)
                })?;
            }
            ("depths", _) => self.compare_captures(vm)?,
            ("trace", _) => {
                *self.entries.lock()? = Some(vm.current_thread()?.subscribe(Event::MethodEntry)?);
            }
            ("report", _) => self.report()?,
            _ => return Err(Error::other(order)),
        }
        Ok(())
    }

    fn method_entry(&self, vm: &Live, method: &Method<'_>) -> Result {
        if self.names.method(method)?.name() != "hot" {
            return Ok(());
        }
        let class = method.class()?;
        vm.with_stack(512, |stack| {
            stack.frames().try_for_each(|frame| self.names.location(&frame).map(drop))?;
            self.stacks.add(stack, 1)?;
            self.stacks.add(Entry::from(stack).with_label("k", "v"), 3)?;
            self.stacks.add(Entry::from(stack).with_class(&class).with_label("k", "v"), 4)?;
            self.stacks.add(Entry::from(&self.named).with_label("k", "w"), 5)?;
            if self.entered.load(Relaxed) == 0 {
                self.stacks.add(Entry::from(&self.named).with_class(&class), 6)?;
            }
            self.stacks.add(Entry::from(stack).with_class(&class), 2)
        })?;
        let is_first = self.entered.fetch_add(1, Relaxed) == 0;
        self.marks[usize::from(!is_first)].store(ALLOCATIONS.get(), Relaxed);
        Ok(())
    }

    fn class_file_load_hook(&self, _: &Env, event: &mut ClassFile<'_>) -> Result {
        let bytes = event.redefined().and(self.replacement.lock()?.clone());
        bytes.map_or(Ok(()), |bytes| event.replace(&bytes))
    }
}

impl Profile {
    /// `with_stack` and `Stack::new` against `Thread::stack`, around each limit that matters.
    fn compare_captures(&self, vm: &Live) -> Result {
        let all = vm.current_thread()?.stack(usize::MAX)?;
        for max in [0, 1, 511, 512, 513, all.len() - 1, all.len(), usize::MAX] {
            let check = |stack: &Stack<'_>| {
                assert!(stack.frames().eq(all.iter().take(max).cloned()), "{max}");
                assert_eq!(stack.is_truncated(), max < all.len(), "{max}");
                Ok(())
            };
            vm.with_stack(max, check)?;
            check(&Stack::new(&all, max))?;
        }
        println!("{} frames", all.len());
        Ok(())
    }

    fn report(&self) -> Result {
        let (fixed, [first, last]) = (self.fixed_bytes.load(Relaxed), &self.marks);
        println!("bytes {}", LIVE_BYTES.load(Relaxed) - fixed);
        println!("fixed {fixed}");
        println!("entries {}", self.entered.load(Relaxed));
        println!("allocations {} then {}", first.load(Relaxed), last.load(Relaxed));
        if let Some((id, index)) = self.first.get() {
            println!("first {}", self.names.get(*id).expect("it was recorded").at(*index));
        }
        Ok(self.stacks.write_collapsed(std::fs::File::create("stacks")?)?)
    }
}
