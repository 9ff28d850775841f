//! Fails when the library gains a public function that the torture agent does not call.
//!
//! It goes by names alone, so a new function that shares the name of an old one escapes it.

use std::fs;
use std::path::{Path, PathBuf};

/// The folders of `jvmti/src` that never call the JVM, or only on behalf of the others.
const NOT_ABOUT_THE_JVM: [&str; 8] =
    ["attach", "classfile", "entry", "ffi", "options", "output", "runtime", "testing"];

/// Functions that read what is already in Rust's memory.
const PLAIN_DATA: &str = "area array_length as_duration as_i64 as_raw as_raw_jni as_str at bottom \
    by_exception check class_tag code combine count description end file filtered frames id \
    initialization_duration initialization_time is_attached is_biased is_java_heap is_rounded is_threads \
    is_timed is_truncated kind library longest merge method_type_names parameter_names path percentile \
    quality raw_options referrer region snapshot space sum symbol target text thread_name tlab top total \
    type_name weight will_throw with_comment with_limit with_period with_time write_collapsed write_pprof";

/// It works only in `new` at launch, where nothing can come between.
const ONLY_AT_LAUNCH: &str = "set_property";

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !NOT_ABOUT_THE_JVM.iter().any(|it| path.ends_with(it)))
}

fn sources(folder: &Path) -> String {
    let read =
        |path: &Path| if path.is_dir() { sources(path) } else { fs::read_to_string(path).unwrap() };
    entries(folder).map(|path| read(&path)).collect()
}

#[test]
fn the_agent_calls_every_public_function() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = entries(&here.join("../../src"));
    let (library, agent) = (
        folders.filter(|path| path.is_dir()).map(|path| sources(&path)).collect::<String>(),
        sources(&here.join("agents/torture")),
    );
    let public: Vec<&str> =
        library.split("pub fn ").skip(1).filter_map(|rest| rest.split(['(', '<']).next()).collect();
    assert!(public.len() > 200 && public.contains(&"collect_garbage"));

    let is_called = |name: &str| {
        ['.', ':'].iter().any(|before| {
            ["(", "::<"].iter().any(|after| agent.contains(&format!("{before}{name}{after}")))
        })
    };
    let is_excused =
        |name: &str| name == ONLY_AT_LAUNCH || PLAIN_DATA.split(' ').any(|plain| plain == name);
    let missing: Vec<_> =
        public.iter().filter(|name| !is_called(name) && !is_excused(name)).collect();
    assert!(missing.is_empty(), "add these to an action in agents/torture/actions: {missing:?}");
}
