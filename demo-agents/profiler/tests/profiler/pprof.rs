//! What `go tool pprof` makes of a profile.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use jvmti::profile::{Entry, FrameKind, NamedFrame, Pprof, Stacks};
use jvmti::testing::{Finished, Jdk, Program, build_agent, jdks};

/// The size of `Till`'s array.
const BYTES: i64 = 1016;
const SOURCES: &str = concat!("-source_path=", env!("CARGO_MANIFEST_DIR"), "/tests/java");

/// The newest JDK from `version` on, if there is Go as well.
fn jdk(version: u32) -> Option<&'static Jdk> {
    let jdk = jdks().since(version).last()?;
    let found = Command::new("go").args(["tool", "-n", "pprof"]).output();
    if !found.is_ok_and(|it| it.status.success()) {
        jdk.skip("needs `go tool pprof`");
        return None;
    }
    Some(jdk)
}

fn go(file: &Path, words: &[&str]) -> String {
    let mut command = Command::new("go");
    let read = command.args(["tool", "pprof"]).args(words).arg(file).env("TZ", "UTC").output();
    let read = read.unwrap();
    assert!(read.status.success(), "{}", String::from_utf8_lossy(&read.stderr));
    String::from_utf8(read.stdout).unwrap()
}

/// The number in a column of the first row that has `part`.
#[track_caller]
fn cell(text: &str, part: &str, column: usize) -> i64 {
    let row = text.lines().find(|row| row.contains(part));
    let cell = row.and_then(|row| row.split_whitespace().nth(column));
    let number = cell.and_then(|it| it.trim_end_matches(char::is_alphabetic).parse().ok());
    number.unwrap_or_else(|| panic!("no number for {part} in {text}"))
}

/// A frame's weight with its callees, in bytes.
#[track_caller]
fn total(file: &Path, words: &[&str], frame: &str) -> i64 {
    cell(&go(file, &[&["-top", "-unit=B", "-nodefraction=0"], words].concat()), frame, 3)
}

fn till(jdk: &Jdk, arrays: u32, options: &str) -> (Finished, PathBuf) {
    let source = include_str!("../java/com/shop/Till.java");
    let launch = jdk.java(&Program::source("com.shop.Till", source));
    let output = launch.arg(arrays.to_string()).agent(build_agent(), options).run();
    assert_eq!(output.assert_clean().stderr(), "");
    let file = output.dir().join("p.pb.gz");
    (output, file)
}

#[test]
fn labels_are_tags_and_the_header_is_as_given() {
    let Some(_) = jdk(8) else { return };
    let ring = |kind| {
        let frame = NamedFrame::new(kind, "com.shop.Till.ring");
        frame.with_file(Some("Till.java".into())).with_line(Some(9))
    };
    let (stacks, thread) = (Stacks::new(), NamedFrame::thread("pool [1]"));
    let native = NamedFrame::new(FrameKind::Native, "Queue<int, 2>::pop");
    let frames = [native, ring(FrameKind::Inlined), thread.clone()];
    stacks.add(Entry::from(&frames).with_label("route", "/a b=c"), 100).unwrap();
    stacks.add(Entry::from(&frames).with_label("route", "/d").with_label("user", "e"), 20).unwrap();
    stacks.add(&[ring(FrameKind::Compiled), thread.clone()], 1).unwrap();
    stacks.add(&[ring(FrameKind::Interpreted), thread], 2).unwrap();
    stacks.add(&[NamedFrame::label("route", "/d")], 4000).unwrap();
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.pb.gz", std::process::id()));
    let from = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let about = Pprof::new("alloc_space", "bytes").with_period(512, "space", "bytes");
    let about = about.with_time(from, from + Duration::from_secs(42)).with_comment("a remark");
    stacks.write_pprof(File::create(&file).unwrap(), about).unwrap();

    let raw = go(&file, &["-raw"]);
    let header = "Comment: a remark\nPeriodType: space bytes\nPeriod: 512\n\
                  Time: 2001-09-09 01:46:40 +0000 UTC\nDuration: 42s\n";
    assert!(raw.starts_with(header), "{raw}");
    assert!(raw.contains(" com.shop.Till.ring com/shop/Till.java:9"), "{raw}");
    assert!(raw.contains("route:[/a b=c]") && !raw.contains("[route="), "{raw}");
    assert_eq!(total(&file, &["-tagfocus=route=^/a b=c$"], "Queue<int, 2>::pop"), 100);
    assert_eq!(total(&file, &["-tagfocus=user=e"], "Till.ring"), 20);
    assert_eq!(total(&file, &["-tagfocus=route=/d"], "[no_frames]"), 4000);
    assert_eq!(total(&file, &[r"-tagfocus=thread=^pool \[1\]$"], "[pool [1]]"), 123);
    assert_eq!(cell(&go(&file, &[SOURCES, "-unit=B", "-list=ring"]), "new long[125]", 0), 3);

    // Without a time, it has that of the table.
    stacks.write_pprof(File::create(&file).unwrap(), Pprof::new("cpu", "nanoseconds")).unwrap();
    let raw = go(&file, &["-raw"]);
    assert!(raw.starts_with("PeriodType: cpu nanoseconds\nPeriod: 0\nTime: 2"), "{raw}");
    assert!(raw.contains("\nDuration: "), "{raw}");
    std::fs::remove_file(file).unwrap();
}

#[test]
fn source_threads_and_differences_have_their_known_bytes() {
    // From this version on, the JVM samples every object.
    let Some(jdk) = jdk(17) else { return };
    let options = "interval=0,threads,lines,include=long[],file=p.pb.gz";
    let [(_kept, few), (_kept_too, many)] = [3, 10].map(|arrays| till(jdk, arrays, options));
    let listed = go(&few, &[SOURCES, "-unit=B", "-list=Till.ring"]);
    assert_eq!(cell(&listed, "sink = new long[125];", 1), 8 * BYTES);
    assert_eq!(total(&many, &["-tagfocus=thread=^the first till$"], "Till.ring"), 10 * BYTES);
    assert_eq!(total(&many, &["-tagfocus=thread=second"], "[the second till]"), 5 * BYTES);
    for (base, file, more) in [(&few, &many, 7), (&many, &few, -7)] {
        let base = format!("-diff_base={}", base.display());
        assert_eq!(total(file, &[&base], "Till.ring"), more * BYTES);
    }
}

#[test]
fn each_event_has_its_period_and_the_time_of_its_run() {
    let Some(jdk) = jdk(11) else { return };
    let mut events = vec![
        ("alloc", "space bytes\nPeriod: 524288"),
        ("live,interval=4k", "space bytes\nPeriod: 4096"),
        ("wall", "wall nanoseconds\nPeriod: 20000000"),
        ("lock,interval=1ms", "delay nanoseconds\nPeriod: 1000000"),
    ];
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        events.push(("cpu", "cpu nanoseconds\nPeriod: 10000000"));
    }
    for (event, period) in events {
        let (_kept, file) = till(jdk, 1, &format!("event={event},file=p.pb.gz"));
        let raw = go(&file, &["-raw"]);
        assert!(raw.contains(&format!("\nPeriodType: {period}\nTime: 2")), "{raw}");
        // What is alive is a state at one moment.
        let is_live = event.starts_with("live");
        assert_eq!(raw.contains("\nDuration: "), !is_live, "{raw}");
        // The comment has the same time, as in "from 2030-01-31T23:59:59Z".
        let time = raw.split_once("\nTime: ").unwrap().1[..19].replace(' ', "T");
        assert!(is_live || raw.contains(&format!(" from {time}Z")), "{raw}");
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn cpu_time_is_listed_beside_its_source() {
    let Some(jdk) = jdk(8) else { return };
    let options = "event=cpu,interval=1ms,lines,file=p.pb.gz";
    let output = jdk.java(&crate::program("Shares")).arg("400").agent(build_agent(), options).run();
    let used: u64 = output.assert_clean().stdout().trim().parse().unwrap();
    let listed = go(&output.dir().join("p.pb.gz"), &[SOURCES, "-unit=ns", "-list=Shares.spend"]);
    crate::assert_near("the loop", cell(&listed, "sink = spin(sink + 1);", 1) as u64, used, 20);
}
