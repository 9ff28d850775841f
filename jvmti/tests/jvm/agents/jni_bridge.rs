//! Crosses to the `jni` crate and back, and prints what it finds.
#![deny(unsafe_code)]

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use jni::objects::{JClass, JObject};
use jni::{EnvUnowned, JValue, jni_sig, jni_str};
use jvmti::VmHandle;
use jvmti::java::Weak;
use jvmti::jni_0_22::{from_jni, to_jni, with_env};
use jvmti::prelude::*;

static VM: OnceLock<VmHandle> = OnceLock::new();

#[derive(Default)]
struct Bridge {
    exceptions: AtomicU32,
}

#[jvmti_agent]
impl Agent for Bridge {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        VM.get_or_init(|| load.vm_handle());
        Ok(Self::default())
    }

    fn start(&self, vm: &Live) -> Result {
        objects(vm)?;
        failures(vm)?;
        let before = self.exceptions.load(Relaxed);
        let _ = with_env(vm, [], |env, []| parse_badly(env));
        let muted = self.exceptions.load(Relaxed) - before;
        let _ = vm.with_events(|| with_env(vm, [], |env, []| parse_badly(env)));
        println!("events: {muted}, then {}", self.exceptions.load(Relaxed) - before);
        Ok(())
    }

    fn exception(&self, _: &Live, thrown: &Thrown<'_>) -> Result {
        let ours = thrown.exception().class()?.name()? == "java.lang.NumberFormatException";
        self.exceptions.fetch_add(ours.into(), Relaxed);
        Ok(())
    }

    fn garbage_collection_start(&self, pause: &Pause) -> Result {
        match pause.vm_handle().attach(|vm| with_env(vm, [], |_, []| Ok(()))) {
            Err(error) if error.kind() == ErrorKind::WrongPhase => Ok(()),
            other => Err(Error::other(format_args!("a pause got {other:?}"))),
        }
    }
}

fn objects(vm: &Live) -> Result {
    let (left, right) = (vm.new_string("caf")?, Global::new(&vm.new_string("é 🦀")?)?);
    let joined = with_env(vm, [&left], |env, [left]| {
        let right = to_jni(env, &right)?;
        let signature = jni_sig!((other: JString) -> JString);
        let joined =
            env.call_method(&left, jni_str!("concat"), signature, &[JValue::Object(&right)])?;
        // The reference is the closure's own.
        env.delete_local_ref(left);
        env.new_global_ref(joined.l()?)
    })?;
    let joined = from_jni(vm, &joined).expect("not null");
    println!("joined: {} from {}", joined.read_string()?, left.read_string()?);
    println!("null: {:?}", from_jni(vm, &JObject::null()));

    // If the closure's references outlived it, the object could not be collected.
    let garbage = vm.new_string("garbage")?;
    let weak = Weak::new(&garbage)?;
    for _ in 0..1000 {
        with_env(vm, [&garbage], |env, [garbage]| env.new_local_ref(garbage).map(drop))?;
    }
    drop(garbage);
    vm.collect_garbage()?;
    println!("collected: {}", weak.get(vm)?.is_none());
    Ok(())
}

fn parse_badly(env: &mut jni::Env<'_>) -> jni::errors::Result<i32> {
    let (text, signature) = (env.new_string("x")?, jni_sig!((text: JString) -> jint));
    let (class, method) = (jni_str!("java/lang/Integer"), jni_str!("parseInt"));
    env.call_static_method(class, method, signature, &[JValue::Object(&text)])?.i()
}

fn failures(vm: &Live) -> Result {
    let passed_on = with_env(vm, [], |env, []| parse_badly(env)).unwrap_err();
    let class = passed_on.exception(vm).expect("it is kept").class()?.name()?;
    println!("passed on: {:?} {class}", passed_on.kind());
    let ignored = with_env(vm, [], |env, []| Ok(parse_badly(env).is_err()));
    println!("ignored: {:?}", ignored.map_err(|error| error.kind()));
    let handled = with_env(vm, [], |env, []| {
        let failed = parse_badly(env).is_err();
        env.exception_clear();
        Ok(failed)
    });
    println!("handled: {handled:?}");
    let null = with_env(vm, [], |env, []| env.get_object_class(JObject::null()).map(drop));
    println!("not an exception: {:?}", null.map_err(|error| error.kind()));

    let panicked = panic::catch_unwind(AssertUnwindSafe(|| {
        with_env(vm, [], |env, []| match parse_badly(env) {
            Err(_) => panic::resume_unwind(Box::new("with an exception pending")),
            parsed => parsed,
        })
    }));
    println!("panic: {:?}", panicked.unwrap_err().downcast_ref::<&str>());
    println!("afterwards: {}", vm.new_string("usable")?.read_string()?);
    Ok(())
}

/// A native method in the `jni` crate's style, which uses JVMTI to name its argument's class.
#[expect(unsafe_code, reason = "the JVM finds the method by its symbol")]
#[unsafe(no_mangle)]
extern "system" fn Java_Bridged_classOf<'l>(
    mut env: EnvUnowned<'l>,
    _: JClass<'l>,
    object: JObject<'l>,
) -> JObject<'l> {
    let name = |vm: &Live| {
        let object = from_jni(vm, &object).expect("not null");
        Global::new(&vm.new_string(&object.class()?.name()?)?)
    };
    env.with_env(|env| to_jni(env, &VM.get().unwrap().attach(name).unwrap()))
        .resolve::<jni::errors::ThrowRuntimeExAndDefault>()
}
