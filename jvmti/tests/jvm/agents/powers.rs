//! Lets `Powers.java` install probes that act, have state, or sit on a line.
#![deny(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::Duration;

use jvmti::java::Array;
use jvmti::prelude::*;

#[derive(Default)]
struct Powers {
    probes: Mutex<Vec<Option<Probe>>>,
    log: Mutex<Vec<String>>,
}

/// How many states have not been dropped.
static STATES: AtomicI32 = AtomicI32::new(0);

struct State(i32);

impl Drop for State {
    fn drop(&mut self) {
        STATES.fetch_sub(1, Relaxed);
    }
}

fn show(value: &Value<'_>) -> Result<String> {
    match value {
        Value::Object(object) if object.read_string().is_err() => {
            // The JVM numbers the classes behind lambdas.
            Ok(object.class()?.name()?.split("$$").take(1).collect())
        }
        _ => Ok(value.to_string()),
    }
}

fn words(text: &str) -> impl Fn(&str) -> bool {
    move |wish| text.split(' ').any(|it| it == wish)
}

impl Powers {
    fn keep(&self, probe: Probe) -> Result<i32> {
        let mut probes = self.probes.lock()?;
        probes.push(Some(probe));
        Ok(probes.len() as i32 - 1)
    }

    fn note(&self, line: String) -> Result {
        self.log.lock()?.push(line);
        Ok(())
    }

    fn note_failure(&self, result: Result) -> Result {
        result.or_else(|error| self.note(format!("{:?}: {error}", error.kind())))
    }

    /// `changes` has the exception, the result and each argument. A value is null, to be left alone, or
    /// an array of one element.
    #[allow(unsafe_code)]
    fn act(
        &'static self,
        vm: &Live,
        methods: String,
        wishes: String,
        changes: Array<'_>,
    ) -> Result<i32> {
        let has = words(&wishes);
        let [fails, panics, is_late, is_unchecked, tells, lists] =
            ["fail", "panic", "late", "unchecked", "tell", "list"].map(&has);
        let changes: &'static _ = Box::leak(Box::new(Global::new(&changes)?));
        let end = move || {
            assert!(!panics, "as asked");
            if fails { Err(Error::other("as asked")) } else { Ok(()) }
        };
        let change = move |vm: &Live, call: &Call<'_>| -> Result {
            let changes = changes.get(vm)?;
            if let Some(exception) = changes.get::<Option<Object<'_>>>(0)? {
                self.note_failure(call.throw(&exception))?;
            }
            for index in 0..changes.len() - 2 {
                let Some(value) = changes.get::<Option<Array<'_>>>(index + 2)? else { continue };
                let value: Value<'_> = value.get(0)?;
                self.note_failure(match is_unchecked {
                    // SAFETY: the test gives a value that any caller could pass.
                    true => unsafe { call.set_argument_unchecked(index, &value) },
                    false => call.set_argument(index, &value),
                })?;
            }
            Ok(())
        };
        let tell = move |call: &Call<'_>, when| {
            let this = call.this().map_or(Value::Null, Value::Object);
            let values = [vec![this], call.arguments()?].concat();
            let values = values.iter().map(show).collect::<Result<Vec<_>>>()?;
            if tells { self.note(format!("{when} {}", values.join(" "))) } else { Ok(()) }
        };
        let mut probe = vm.probe(methods.parse()?).with_arguments();
        probe = if has("observe") { probe } else { probe.acting() };
        probe = if has("closed") { probe.fail_closed() } else { probe };
        let probe = probe.on_enter(move |vm, call| {
            if lists {
                self.note_failure(vm.virtual_threads().map(drop))?;
            }
            if !is_late {
                change(vm, call)?;
                end()?;
            }
            tell(call, ">")
        });
        let probe = probe.on_exit(move |vm, exit| {
            if is_late {
                change(vm, exit)?;
            }
            if let Some(value) = changes.get(vm)?.get::<Option<Array<'_>>>(1)? {
                self.note_failure(exit.set_result(&value.get::<Value<'_>>(0)?))?;
            }
            tell(exit, "<")?;
            end()
        });
        self.keep(probe.install()?)
    }

    /// The state is the first argument, and a call with -1 is made to throw.
    fn hold(&'static self, vm: &Live, methods: String, wishes: String) -> Result<i32> {
        let (has, mut probe) = (words(&wishes), vm.probe(methods.parse()?).with_arguments());
        probe = if has("act") { probe.acting() } else { probe };
        probe = if has("slow") { probe.slower_than(Duration::from_secs(3600)) } else { probe };
        let enter = |vm: &Live, call: &Call<'_>| {
            let state = State(call.argument(0)?);
            STATES.fetch_add(1, Relaxed);
            if state.0 == -1 {
                call.throw(&vm.new_exception("java.lang.IllegalStateException", "refused")?)?;
            }
            Ok(state)
        };
        let tells = has("tell");
        let exit = move |_: &Live, exit: &Exit<'_>, state: State| {
            assert_eq!(state.0, exit.argument::<i32>(0)?);
            if tells { self.note(format!("left {}", state.0)) } else { Ok(()) }
        };
        probe = probe.around(enter, exit);
        probe = if has("more") { probe.on_exit(|_, _| Ok(())) } else { probe };
        self.keep(probe.install()?)
    }

    fn watch(&'static self, vm: &Live, lines: String, per_second: i32) -> Result<i32> {
        let mut lines = lines.split(' ').map(str::parse);
        let mut probe = vm.probe_line(lines.next().expect("there is always one")?).counted();
        for more in lines {
            probe = probe.also(more?);
        }
        probe = if per_second >= 0 { probe.at_most_per_second(per_second as u32) } else { probe };
        let probe = probe.on_hit(|vm, hit| {
            assert_eq!(vm.frame(0)?.location().line()?, Some(hit.line()));
            assert_eq!(hit.local::<i32>("absent").unwrap_err().kind(), ErrorKind::NotFound);
            let mut text = format!("{}:{}", hit.site().name(), hit.line());
            text += if hit.this().is_some() { " this" } else { "" };
            for (name, value) in hit.locals()? {
                text += &format!(" {name}={}", show(&value)?);
            }
            self.note(
                text + &hit.why_only_arguments().map_or(String::new(), |it| format!(" ({it})")),
            )
        });
        self.keep(probe.install()?)
    }

    /// For `JdkClasses`, which only links what is probed.
    fn install(&self, vm: &Live, methods: String, wishes: String) -> Result<i32> {
        let probe = vm.probe(methods.parse()?).acting();
        let probe = match &*wishes {
            "lines" => vm.probe_line(methods.replace("::", ":").parse()?).counted().install(),
            "results" => probe.on_exit(|_, _| Ok(())).install(),
            _ => probe.with_arguments().around(|_, _| Ok(()), |_, _, ()| Ok(())).install(),
        }?;
        probe.set_paused(true);
        self.keep(probe)
    }

    fn remove(&self, _: &Live, number: i32) -> Result {
        let probe = self.probes.lock()?[number as usize].take();
        drop(probe);
        Ok(())
    }

    fn ask(&self, _: &Live, number: i32, what: String) -> Result<String> {
        let probes = self.probes.lock()?;
        let probe = probes[number as usize].as_ref().ok_or(Error::other("it is gone"))?;
        let lines = match &*what {
            "skipped" => Vec::from_iter(probe.skipped().iter().map(ToString::to_string)),
            "unmatched" => probe.unmatched_lines().iter().map(ToString::to_string).collect(),
            "sites" => vec![probe.sites().len().to_string()],
            "pause" | "resume" => {
                probe.set_paused(what == "pause");
                Vec::new()
            }
            _ => probe.counts().iter().map(|(_, passes)| passes.to_string()).collect(),
        };
        Ok(lines.join("\n"))
    }

    fn heard(&self, _: &Live) -> Result<String> {
        Ok(std::mem::take(&mut *self.log.lock()?).join("\n"))
    }

    fn states(&self, _: &Live) -> Result<i32> {
        Ok(STATES.load(Relaxed))
    }

    fn bridge<'a>(&self, vm: &'a Live) -> Result<Class<'a>> {
        let is_it = |it: &Class<'_>| it.name().is_ok_and(|it| it.contains("JvmtiProbes"));
        vm.classes()?.into_iter().find(is_it).ok_or(Error::other("there is no bridge"))
    }
}

#[jvmti_agent]
impl Agent for Powers {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.add_capabilities(Capabilities::GET_LINE_NUMBERS)?.keep();
        Ok(Self::default())
    }

    fn start(&'static self, vm: &Live) -> Result {
        let class = vm.find_class("JdkClasses")?;
        class.bind_native("install", Self::install)?;
        class.bind_native("ask", Self::ask)?;
        let class = vm.find_class("Powers")?;
        class.bind_native("act", Self::act)?;
        class.bind_native("hold", Self::hold)?;
        class.bind_native("watch", Self::watch)?;
        class.bind_native("remove", Self::remove)?;
        class.bind_native("ask", Self::ask)?;
        class.bind_native("heard", Self::heard)?;
        class.bind_native("states", Self::states)?;
        class.bind_native("bridge", Self::bridge)
    }
}
