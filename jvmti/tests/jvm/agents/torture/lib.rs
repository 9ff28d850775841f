//! Does random things in random places, in safe Rust, and must not disturb `Torture.java`.
//!
//! The seed chooses a few [actions](actions) and a few places, or now and then all of them: faults
//! that need two things to meet are found sooner when little else gets in the way.
#![forbid(unsafe_code)]

mod actions;
mod handlers;
mod scene;

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use jvmti::prelude::*;

use actions::Action;
use scene::{About, Props, Scene};

#[derive(Options)]
struct Settings {
    /// Chooses the actions and the places.
    seed: u64,
    /// Where to write how often each action was tried, and worked.
    counts: PathBuf,
    /// No other agent is loaded.
    alone: bool,
    /// Actions and places to leave out, joined by `+`, to narrow down a failure.
    without: Option<String>,
}

/// Where actions run: a handler, or one of the agent's threads.
struct Place {
    name: &'static str,
    /// When it may act again, in microseconds since loading.
    due: AtomicU64,
}

struct Torture {
    settings: Settings,
    loaded: Instant,
    places: Vec<Place>,
    /// Each with how often it was tried, and how often it worked.
    actions: Vec<(Action, [AtomicU64; 2])>,
    turns: AtomicU64,
    props: Props,
}

/// The listed fault `WatchedFieldInNative`: no field is watched that other native code reaches.
fn crashes_on_watched_fields(env: &Env) -> bool {
    env.jdk_version() < 26
}

/// About `few` of `all`, with the one whose turn it is; or one time in five, all.
fn choose<T>(all: Vec<T>, few: usize, seed: u64, random: &mut fastrand::Rng) -> Vec<T> {
    let (len, takes_all) = (all.len(), random.u8(..5) == 0);
    let is_taken = |&(index, _): &(usize, T)| {
        takes_all || index == seed as usize % len || random.usize(..len) < few
    };
    all.into_iter().enumerate().filter(is_taken).map(|(_, item)| item).collect()
}

impl Torture {
    fn plan(load: &mut Load<'_>) -> Result<Self> {
        let (settings, _) = jvmti::control::options::<Self>(load)?;
        let mut random = fastrand::Rng::with_seed(settings.seed);
        let mut actions = choose(actions::all(), 10, settings.seed, &mut random);
        let mut places = choose(handlers::places(), 6, settings.seed, &mut random);
        // The places where most can go wrong come up more often.
        places.extend(
            ["agent_thread", "unattached_thread", "breakpoint", "vm_death"]
                .into_iter()
                .filter(|_| random.bool()),
        );
        let is_wanted =
            |name: &str| !settings.without.iter().any(|list| list.split('+').any(|it| it == name));
        actions.retain(|action| is_wanted(action.name));
        places.retain(|_| !actions.is_empty());
        places.retain(|place| is_wanted(place));
        places.sort_unstable();
        places.dedup();
        let names: Vec<_> = actions.iter().map(|action| action.name).collect();
        load.warn(format_args!("{} in {}", names.join(" "), places.join(" ")));
        handlers::request(load, &places)?;
        Ok(Self {
            settings,
            loaded: Instant::now(),
            places: places.into_iter().map(|name| Place { name, due: 0.into() }).collect(),
            actions: actions.into_iter().map(|action| (action, Default::default())).collect(),
            turns: 0.into(),
            props: Props::new(load)?,
        })
    }

    fn has(&self, place: &str) -> bool {
        self.places.iter().any(|known| known.name == place)
    }

    /// Does a few actions if `place` is due, and then rests for a multiple of the time that they took.
    fn act(&'static self, place: &'static str, env: &Env, about: About<'_, '_>) -> Result {
        let Some(Place { due, .. }) = self.places.iter().find(|known| known.name == place) else {
            return Ok(());
        };
        let now = || self.loaded.elapsed().as_micros() as u64;
        let began = now();
        if due.load(Relaxed) > began {
            return Ok(());
        }
        let mut random = self.random();
        // Otherwise it would always be the first event of a burst that acts.
        let is_passed_over =
            !place.ends_with("_thread") && place != "resource_exhausted" && random.u8(..4) != 0;
        let claim = |due| (due <= began).then_some(u64::MAX);
        if is_passed_over || due.fetch_update(Relaxed, Relaxed, claim).is_err() {
            return Ok(());
        }
        for _ in (0..8).take_while(|_| now() < began + 1000) {
            self.perform(random.usize(..self.actions.len()), place, env, about);
        }
        let ended = now();
        let rest = (ended - began) * self.places.len() as u64;
        // After an action that takes seconds, the program needs its full share to get anywhere.
        let longest = if ended - began > 300_000 { u64::MAX } else { 100_000 };
        due.store(ended + rest.clamp(300, longest), Relaxed);
        Ok(())
    }

    /// These work only at a few breakpoints, which they would seldom meet by chance.
    fn act_on_frame(&'static self, vm: &Live) {
        let is_rare = |name| ["pop_frame", "force_return", "replace_local"].contains(&name);
        for index in (0..self.actions.len()).filter(|&index| is_rare(self.actions[index].0.name)) {
            if self.has("breakpoint") && self.random().u8(..16) == 0 {
                self.perform(index, "breakpoint", vm, About::default());
            }
        }
    }

    fn random(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.settings.seed ^ self.turns.fetch_add(1, Relaxed) << 20)
    }

    /// Does every action, for a place that comes only once.
    fn act_fully(&'static self, place: &'static str, env: &Env, about: About<'_, '_>) -> Result {
        if self.has(place) {
            (0..self.actions.len()).for_each(|index| self.perform(index, place, env, about));
        }
        Ok(())
    }

    /// An error is an answer too. Only a panic is reported.
    fn perform(&'static self, index: usize, place: &'static str, env: &Env, about: About<'_, '_>) {
        let (action, [tried, worked]) = &self.actions[index];
        let seed = self.settings.seed ^ tried.fetch_add(1, Relaxed) << 20 ^ (index as u64) << 50;
        let began = Instant::now();
        if (action.run)(&Scene::new(self, place, env, about, seed)).is_ok() {
            worked.fetch_add(1, Relaxed);
        }
        if began.elapsed() > Duration::from_millis(900) {
            env.warn(format_args!("slow: {} in {place} took {:.1?}", action.name, began.elapsed()));
        }
    }

    fn start_threads(&'static self, vm: &Live) -> Result {
        let nap = || std::thread::sleep(Duration::from_micros(300));
        if self.has("agent_thread") {
            vm.spawn("tormentor", move |vm| {
                loop {
                    self.act("agent_thread", vm, About::default())?;
                    nap();
                }
            })?;
        }
        if self.has("unattached_thread") {
            let handle = vm.vm_handle();
            std::thread::spawn(move || {
                loop {
                    let _ = handle.attach(|vm| self.act("unattached_thread", vm, About::default()));
                    self.props.sweep();
                    nap();
                }
            });
        }
        Ok(())
    }

    fn write_counts(&self) -> Result {
        let mut text = String::new();
        for name in actions::all().iter().map(|action| action.name) {
            let counts = self.actions.iter().find(|(action, _)| action.name == name);
            let [tried, worked] =
                counts.map_or([0; 2], |(_, counts)| counts.each_ref().map(|it| it.load(Relaxed)));
            writeln!(text, "{name} {tried} {worked}")?;
        }
        Ok(std::fs::write(&self.settings.counts, text)?)
    }
}
