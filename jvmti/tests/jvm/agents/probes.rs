//! Lets `Probes.java` install probes and read what they heard.
#![forbid(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::{Call, Exit, Outcome, Probe};

#[derive(Options)]
struct Settings {
    /// The class whose natives to bind.
    #[option(default = "Probes")]
    driver: String,
    /// Changes the text `original` in the class `Beside$Edited`, and lets `Beside$Held` delay its
    /// own retransformation.
    edit: bool,
    /// Reports entries to these methods from `start` on.
    at_start: Option<jvmti::probe::Methods>,
    /// Then fails to start.
    fail: bool,
    /// Can set breakpoints.
    breakpoints: bool,
    /// Links so many of another agent's bridges as they are loaded.
    #[option(default = "0")]
    links: u64,
}

struct Probes {
    settings: Settings,
    probes: Mutex<Vec<Option<Probe>>>,
    log: Mutex<Vec<String>>,
    /// Entries, exits, and exits whose token was not their own entry's.
    tally: [AtomicU64; 3],
    breakpoints: Mutex<Vec<Guard>>,
}

/// How many entry callbacks have not been dropped.
static ALIVE: AtomicU64 = AtomicU64::new(0);

struct Alive;

impl Drop for Alive {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

/// The two innermost frames, as each way to take a stack gives them, the number of all, and the
/// depths that hold a monitor.
fn stacks(vm: &Live) -> Result<String> {
    let name = |at: &Location<'_>| at.method().name().unwrap_or_default();
    let thread = vm.current_thread()?;
    let all = vm.all_stacks(2)?.into_iter().find(|it| it.thread == thread);
    let ways = [
        vm.with_stack(2, |stack| {
            Ok(stack.frames().collect::<Vec<_>>().iter().map(name).collect())
        })?,
        thread.stack(2)?.iter().map(name).collect(),
        all.iter().flat_map(|it| &it.frames).map(name).collect(),
        vec![name(vm.frame(0)?.location()), name(vm.frame(1)?.location())],
    ];
    let depths = Vec::from_iter(thread.owned_monitor_depths()?.iter().filter_map(|it| it.1));
    Ok(format!(
        "{} {} {depths:?}",
        ways.map(|it: Vec<_>| it.join("<")).join(" "),
        thread.frame_count()?
    ))
}

/// Objects are shown by class, since their hashes differ from run to run.
fn show(value: &Value<'_>) -> Result<String> {
    match value {
        Value::Object(object) if object.read_string().is_err() => object.class()?.name(),
        _ => Ok(value.to_string()),
    }
}

fn describe(call: &Call<'_>, has_arguments: bool) -> Result<String> {
    let this = call.this().map(|it| it.class()?.name()).transpose()?;
    let this = this.map_or(String::new(), |class| format!("{class}."));
    let arguments = if has_arguments { call.arguments()? } else { Vec::new() };
    let arguments = arguments.iter().map(show).collect::<Result<Vec<_>>>()?;
    Ok(format!("{this}{}({})", call.site().name(), arguments.join(", ")))
}

impl Probes {
    /// `wishes` are words. A probe logs under its number, unless it is to `tally`.
    fn install(&'static self, vm: &Live, patterns: String, wishes: String) -> Result<i32> {
        let has = |wish| wishes.split(' ').any(|it| it == wish);
        let [arguments, tally, inspect, java, fail, timed] =
            ["arguments", "tally", "inspect", "java", "fail", "timed"].map(has);
        let mut patterns = patterns.split(' ').map(str::parse);
        let mut probe = vm.probe(patterns.next().expect("there is always one")?);
        for pattern in patterns {
            probe = probe.also(pattern?);
        }
        let number = self.probes.lock()?.len();
        let token =
            move |call: &Call<'_>| match arguments && tally && call.site().name() == "yields" {
                true => call.argument::<i64>(0).map(|it| it as u64),
                false => Ok(call.site().index() as u64 + 1),
            };
        let (alive, shows_stacks) = ((Alive, ALIVE.fetch_add(1, Relaxed)), has("stacks"));
        let shows_annotations = has("annotations");
        let enter = move |vm: &Live, call: &Call<'_>| {
            let _captured = &alive;
            assert!(!fail, "on entry");
            if inspect {
                let top = vm.frame(call.depth())?.location().method().name()?;
                assert_eq!(top, call.site().name());
                drop((vm.current_thread()?.name(), describe(call, arguments)));
            }
            for it in call.site().annotations().iter().filter(|_| shows_annotations) {
                self.note(format!("@{} {:?}", it.class(), it.elements()))?;
            }
            if java {
                let _ = vm.find_class("java.lang.String")?.call_static::<String>(
                    "valueOf",
                    "(Ljava/lang/Object;)Ljava/lang/String;",
                    &[&call.this()],
                );
            }
            match tally {
                true => _ = self.tally[0].fetch_add(1, Relaxed),
                false => self.note(format!("{number} > {}", describe(call, arguments)?))?,
            }
            token(call)
        };
        let enters = has("enter");
        let exit = move |vm: &Live, call: &Exit<'_>| {
            if fail {
                return Err(Error::other("on exit"));
            } else if shows_stacks {
                return self.note(stacks(vm)?);
            }
            self.tally[2].fetch_add(u64::from(enters && call.token() != token(call)?), Relaxed);
            if tally {
                self.tally[1].fetch_add(1, Relaxed);
                return Ok(());
            }
            assert_eq!(vm.frame(call.depth())?.location().method().name()?, call.site().name());
            let outcome = match call.outcome() {
                Outcome::Returned(value) => show(&value)?,
                Outcome::Threw(exception) => format!("threw {}", exception.class()?.name()?),
                other => format!("{other:?}"),
            };
            let time = call.elapsed().map_or(String::new(), |it| format!(" in {}", it.as_nanos()));
            self.note(format!("{number} < {} {outcome}{time}", describe(call, arguments)?))
        };
        probe = if enters { probe.on_enter(enter) } else { probe };
        probe = if has("exit") { probe.on_exit(exit) } else { probe };
        probe = if has("count") { probe.counted() } else { probe };
        probe = if arguments { probe.with_arguments() } else { probe };
        probe = if timed { probe.timed() } else { probe };
        probe = if has("slow") { probe.slower_than(Duration::from_millis(200)) } else { probe };
        let probe = probe.install()?;
        probe.set_paused(has("quiet"));
        self.probes.lock()?.push(Some(probe));
        Ok(number as i32)
    }

    fn note(&self, line: String) -> Result {
        self.log.lock()?.push(line);
        Ok(())
    }

    fn with<T>(&self, number: i32, body: impl FnOnce(&mut Option<Probe>) -> T) -> Result<T> {
        Ok(body(&mut self.probes.lock()?[number as usize]))
    }

    fn remove(&self, _: &Live, number: i32) -> Result {
        self.with(number, Option::take).map(drop)
    }

    fn remove_elsewhere(&self, _: &Live, number: i32) -> Result {
        let probe = self.with(number, Option::take)?;
        std::thread::spawn(|| drop(probe)).join().map_err(|_| Error::other("it panicked"))
    }

    fn pause(&self, _: &Live, number: i32, is_paused: bool) -> Result {
        self.with(number, |probe| probe.iter().for_each(|it| it.set_paused(is_paused)))
    }

    fn ask(&self, _: &Live, number: i32, what: String) -> Result<String> {
        let lines = |probe: &Probe| match &*what {
            "skipped" => Vec::from_iter(probe.skipped().iter().map(ToString::to_string)),
            "unmatched" => probe.unmatched().iter().map(ToString::to_string).collect(),
            "probed" => {
                let mut sites = Vec::from_iter(probe.sites().iter().map(ToString::to_string));
                sites.sort();
                sites
            }
            "sites" => vec![probe.sites().len().to_string()],
            "late" => vec![probe.late_classes().to_string()],
            _ => probe.counts().iter().map(|(site, n)| format!("{} {n}", site.name())).collect(),
        };
        self.with(number, |probe| probe.iter().flat_map(lines).collect::<Vec<_>>().join("\n"))
    }

    fn heard(&self, _: &Live) -> Result<String> {
        Ok(std::mem::take(&mut *self.log.lock()?).join("\n"))
    }

    fn tally(&self, _: &Live) -> Result<Vec<i64>> {
        Ok(self.tally.iter().map(|it| it.swap(0, Relaxed) as i64).collect())
    }

    fn bytecode(&self, _: &Live, class: Class<'_>, name: String) -> Result<Vec<i8>> {
        let method = class.methods()?.into_iter().find(|it| it.name().is_ok_and(|it| it == name));
        let code = method.ok_or(Error::other("no such method"))?.bytecode()?;
        Ok(code.into_iter().map(|byte| byte as i8).collect())
    }

    fn alive(&self, _: &Live) -> Result<i32> {
        Ok(ALIVE.load(Relaxed) as i32)
    }

    fn redefine(&self, vm: &Live, class: Class<'_>, bytes: Vec<u8>) -> Result {
        vm.redefine_classes(&[(&class, &bytes)])
    }

    /// In the caller's own frame if `line` is 0. It clears them all if `line` is negative.
    fn set_breakpoint(&self, vm: &Live, class: Class<'_>, line: i32) -> Result {
        let place = match line {
            ..0 => return self.breakpoints.lock().map(|mut all| all.clear()).map_err(Error::from),
            0 => vm.frame(1)?.location().clone(),
            _ => class.locations_of_line(line as u32)?.remove(0),
        };
        let guard = place.set_breakpoint()?;
        self.breakpoints.lock()?.push(guard);
        Ok(())
    }

    fn retransform(&self, vm: &Live, class: Class<'_>) -> Result {
        vm.retransform_classes(&[class])
    }

    /// Runs Java from native threads, which begin inside the constructor of their own `Thread`.
    fn attach_threads(&self, vm: &Live, count: i32) -> Result {
        let attach = |_| {
            let handle = vm.vm_handle();
            std::thread::spawn(move || handle.attach(|_| Ok(())))
        };
        let threads = Vec::from_iter((0..count).map(attach));
        threads.into_iter().try_for_each(|it| it.join().map_err(|_| Error::other("it panicked"))?)
    }

    fn bridge<'a>(&self, vm: &'a Live) -> Result<Class<'a>> {
        let is_it = |it: &Class<'_>| it.name().is_ok_and(|it| it.contains("JvmtiProbes"));
        vm.classes()?.into_iter().find(is_it).ok_or(Error::other("there is no bridge"))
    }
}

#[jvmti_agent]
impl Agent for Probes {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let settings: Settings = load.options()?;
        let needs = Capabilities::GET_BYTECODES
            | Capabilities::GET_LINE_NUMBERS
            | Capabilities::REDEFINE_CLASSES
            | Capabilities::RETRANSFORM_CLASSES;
        load.add_capabilities(needs)?.keep();
        if !settings.edit {
            load.set_delivery(Event::ClassFileLoadHook, Delivery::Omitted);
        }
        // The JVM offers it only at launch.
        let _ = load
            .add_capabilities(Capabilities::GET_OWNED_MONITOR_STACK_DEPTH_INFO)
            .map(Guard::keep);
        if !settings.breakpoints {
            load.set_delivery(Event::Breakpoint, Delivery::Omitted);
        }
        if settings.links == 0 {
            load.set_delivery(Event::ClassLoad, Delivery::Omitted);
        }
        let (probes, log, tally, breakpoints) = Default::default();
        Ok(Self { settings, probes, log, tally, breakpoints })
    }

    fn start(&'static self, vm: &Live) -> Result {
        if let Some(methods) = self.settings.at_start.clone() {
            let probe = vm.probe(methods).on_enter(|vm, _| {
                vm.warn("entered");
                Ok(0)
            });
            probe.install()?.keep();
        }
        if self.settings.fail {
            return Err(Error::other("as asked"));
        }
        let class = vm.find_class(&self.settings.driver)?;
        class.bind_native("install", Self::install)?;
        class.bind_native("ask", Self::ask)?;
        class.bind_native("heard", Self::heard)?;
        class.bind_native("remove", Self::remove)?;
        if self.settings.driver != "Probes" {
            return Ok(());
        }
        class.bind_native("removeElsewhere", Self::remove_elsewhere)?;
        class.bind_native("pause", Self::pause)?;
        class.bind_native("tally", Self::tally)?;
        class.bind_native("bytecode", Self::bytecode)?;
        class.bind_native("retransform", Self::retransform)?;
        class.bind_native("attachThreads", Self::attach_threads)?;
        class.bind_native("alive", Self::alive)?;
        class.bind_native("redefine", Self::redefine)?;
        class.bind_native("setBreakpoint", Self::set_breakpoint)?;
        class.bind_native("bridge", Self::bridge)
    }

    fn class_load(&self, env: &Env, class: &Class<'_>) -> Result {
        static SEEN: AtomicU64 = AtomicU64::new(0);
        let is_due = class.name()?.contains("JvmtiProbes")
            && SEEN.fetch_add(1, Relaxed) < self.settings.links;
        env.live().filter(|_| is_due).map_or(Ok(()), |vm| self.retransform(vm, class.clone()))
    }

    fn breakpoint(&self, _: &Live, at: &Location<'_>) -> Result {
        self.note(format!("line {}", at.line()?.unwrap_or(0)))
    }

    fn class_file_load_hook(&self, _: &Env, file: &mut ClassFile<'_>) -> Result {
        let is_held = file.name().is_some_and(|it| it.starts_with("Beside$Held"));
        if let Some(class) = file.redefined().filter(|_| is_held) {
            return class.call_static("hold", "()V", &[]);
        }
        let mut bytes = file.bytes().to_vec();
        let at = bytes.windows(8).position(|it| it == b"original");
        let Some(at) = at.filter(|_| file.name().is_some_and(|it| it == "Beside$Edited")) else {
            return Ok(());
        };
        bytes[at..at + 8].copy_from_slice(b"replaced");
        file.replace(&bytes)
    }
}
