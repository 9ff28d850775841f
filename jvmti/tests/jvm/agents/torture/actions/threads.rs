//! Threads: asking about them, starting them and stopping them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use jvmti::prelude::*;
use jvmti::probe::Recompiler;
use jvmti::profile::{Entry, NamedFrame, Stacks};

use crate::scene::Scene;

actions!(
    describe_thread,
    watch_thread_end,
    read_clock,
    take_stacks,
    sample,
    set_label,
    list_virtual_threads,
    use_storage,
    borrow_storage,
    spawn,
    attach,
    stay_attached,
    interrupt,
    stop,
    suspend_one,
    suspend_all,
    suspend_and_hand_over,
    suspend_self,
    step,
);

pub(super) fn describe(thread: &Thread<'_>) -> Result {
    let cpu_time = if thread.is_virtual() { Ok(Duration::ZERO) } else { thread.cpu_time() };
    let _ = thread.os_id();
    all![
        thread.info(),
        thread.id(),
        thread.state(),
        cpu_time,
        thread.frame_count(),
        thread.stack(8),
        thread.owned_monitors(),
        thread.owned_monitor_depths(),
        thread.contended_monitor(),
    ]
}

fn describe_thread(scene: &Scene<'_>) -> Result {
    all![describe(&scene.thread()?), scene.vm()?.top_thread_groups()]
}

/// Asks one question over and over, so that it meets the thread's end.
fn watch_thread_end(scene: &Scene<'_>) -> Result {
    let (vm, question) = (scene.vm()?, scene.below(7));
    for _ in 0..20 {
        let thread = scene.thread()?;
        let ask = |_| match question {
            0 => all![thread.frame_count()],
            1 => all![thread.stack(4)],
            2 => all![thread.owned_monitors(), thread.contended_monitor()],
            3 => all![thread.cpu_time(), thread.info()],
            4 => all![thread.storage::<AtomicU64>()],
            5 => all![thread.os_id()],
            _ => all![vm.stacks_of(std::slice::from_ref(&thread), 4)],
        };
        let _ = (0..5).try_for_each(ask);
    }
    Ok(())
}

/// A clock that is left outlives its thread, or is dropped in a pause.
fn read_clock(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let _ = vm.slows_virtual_threads(Event::ThreadEnd);
    let thread = if scene.below(2) == 0 { vm.current_thread()? } else { scene.thread()? };
    let clock = thread.cpu_clock()?;
    assert!(clock.thread(vm)? == thread && (!clock.is_exact() || !clock.has_stopped()));
    assert!(thread.is_virtual() || clock.read(vm)? <= clock.read(vm)?);
    scene.props().leave(clock);
    Ok(())
}

fn take_stacks(scene: &Scene<'_>) -> Result {
    let (vm, stacks) = (scene.vm()?, &scene.props().stacks);
    vm.all_stacks(8)?
        .iter()
        .flat_map(|stack| stack.frames.first())
        .for_each(|top| drop(top.to_string()));
    let mut brief = jvmti::profile::Stacks::new();
    let (class, process) = (scene.class()?, vm.process_cpu_time()?);
    let key = vm.with_stack(8, |stack| brief.intern(Entry::from(stack).with_class(&class)))?.key();
    assert!(brief.find(key).is_some() && stacks.find(key).is_none() && !process.is_zero());
    brief.clear();
    assert!(brief.find(key).is_none());
    vm.with_stack(64, |stack| {
        jvmti::java::Weak::new(&scene.class()?)?.is_collected(vm)?;
        stacks.intern(stack)?.subtract(1);
        stacks
            .intern(&[NamedFrame::class(&scene.class()?)?.with_line(None).with_file(None)])?
            .add(1);
        stacks.add(Entry::from(&[NamedFrame::label("a", "b")]).with_class(&class), 1)?;
        all![
            stacks.add(stack, 1),
            stacks.add(Entry::from(stack).with_class(&class).with_label("a", "b"), 1)
        ]
    })
}

fn sample(scene: &Scene<'_>) -> Result {
    let (vm, stacks) = (scene.vm()?, Stacks::with_limit(1 << 20));
    let interval = Duration::from_micros(scene.pick([1_000, 10_000, 100_000])?);
    let mut recompiler = if scene.below(2) == 0 { Recompiler::new() } else { Recompiler::forced() };
    let receive = move |vm: &Live, sample: jvmti::sampler::Sample| {
        drop(recompiler.resolve(vm, &sample));
        assert!(!sample.frames().is_empty() && sample.label() <= LABELS, "{sample:?}");
        stacks.add(sample.frames(), 1)
    };
    let sampler = match scene.below(2) {
        0 => vm.sample_cpu(interval, receive),
        _ => vm.sample_wall(interval, receive),
    }?;
    let _ = sampler.dropped();
    if scene.below(8) == 0 {
        sampler.flush(vm)?;
    }
    // A kept one takes one of the eight places for good.
    static HAS_KEPT: AtomicBool = AtomicBool::new(false);
    if scene.below(8) == 0 && !HAS_KEPT.swap(true, Relaxed) {
        sampler.keep();
    } else if scene.below(4) != 0 {
        scene.props().leave(sampler);
    }
    jvmti::hotspot::allocated_bytes(vm).map(drop)
}

const LABELS: u64 = 9;

fn set_label(scene: &Scene<'_>) -> Result {
    let (labels, label) = (scene.vm()?.labels()?, scene.below(LABELS as usize + 1) as u64);
    assert!(labels.set(label) <= LABELS && jvmti::sampler::label() == label);
    if scene.below(2) == 0 {
        scene.props().leave(labels);
    }
    Ok(())
}

fn list_virtual_threads(scene: &Scene<'_>) -> Result {
    let threads = scene.vm()?.virtual_threads()?;
    assert!(threads.iter().all(Thread::is_virtual));
    threads.first().map_or(Ok(()), describe)
}

fn use_storage(scene: &Scene<'_>) -> Result {
    scene.thread()?.storage::<AtomicU64>()?.fetch_add(1, Relaxed);
    Ok(())
}

/// The loan lasts through a call into Java.
fn borrow_storage(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let count = vm.thread_storage::<AtomicU64>()?;
    let before = count.fetch_add(1, Relaxed);
    let yielded = vm.find_class("java.lang.Thread")?.call_static("yield", "()V", &[]);
    assert!(count.load(Relaxed) > before);
    yielded
}

fn spawn(scene: &Scene<'_>) -> Result {
    scene.vm()?.spawn("extra", |vm| vm.current_thread().map(drop).or(Ok(()))).map(drop)
}

fn attach(scene: &Scene<'_>) -> Result {
    scene.env.vm_handle().attach(|vm| vm.find_class("java.lang.Integer").map(drop))
}

/// On the current thread, and on a new one that then ends.
fn stay_attached(scene: &Scene<'_>) -> Result {
    // One at a time, because each new thread's events would start more.
    static IS_ATTACHING: AtomicBool = AtomicBool::new(false);
    let jvm = scene.env.vm_handle();
    if !IS_ATTACHING.swap(true, Relaxed) {
        let attach = move || (jvm.stay_attached(), IS_ATTACHING.store(false, Relaxed));
        std::thread::Builder::new().spawn(attach)?;
    }
    jvm.stay_attached()
}

fn interrupt(scene: &Scene<'_>) -> Result {
    scene.get::<Thread>("victim")?.interrupt()
}

fn stop(scene: &Scene<'_>) -> Result {
    scene.get::<Thread>("victim")?.stop(&scene.get("STOP")?)
}

/// Looks at a thread that is suspended, without running Java.
fn look_at(
    scene: &Scene<'_>,
    suspension: &jvmti::thread::Suspension,
    thread: &Thread<'_>,
) -> Result {
    let _ = thread.storage::<AtomicU64>();
    let frame = suspension.frame(thread, scene.below(3))?;
    if scene.below(4) == 0 { frame.notify_pop() } else { super::frames::read(&frame) }
}

fn suspend_one(scene: &Scene<'_>) -> Result {
    let thread = scene.thread()?;
    look_at(scene, &thread.suspend()?, &thread)
}

fn suspend_all(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let threads = vm.threads()?;
    let _virtual = (scene.below(2) == 0).then(|| vm.suspend_virtual_threads());
    let suspension = vm.suspend_threads(&threads)?;
    let _ = look_at(scene, &suspension, scene.pick(&threads)?);
    std::thread::sleep(Duration::from_millis(scene.pick([0, 0, 10])?));
    vm.all_stacks(4).map(drop)
}

/// The suspension ends on a thread that is not attached.
fn suspend_and_hand_over(scene: &Scene<'_>) -> Result {
    let vm = scene.vm()?;
    let suspension = vm.suspend_threads(&vm.threads()?)?;
    std::thread::Builder::new().spawn(|| drop(suspension))?;
    Ok(())
}

/// A thread that is not attached resumes it.
fn suspend_self(scene: &Scene<'_>) -> Result {
    let pause = Duration::from_millis(scene.pick([0, 0, 5])?);
    scene.vm()?.suspend_self(|_, suspension| {
        let _ = std::thread::Builder::new()
            .spawn(move || (std::thread::sleep(pause), drop(suspension)));
    })
}

fn step(scene: &Scene<'_>) -> Result {
    scene.thread()?.subscribe(Event::SingleStep).map(|guard| scene.props().step_briefly(guard))
}
