//! Reports and lines written to regular files.

use std::path::Path;
use std::{fs, io, process, thread};

use jvmti::options::OptionValue;
use jvmti::output::{Output, one_line};
use jvmti::{Error, ErrorKind};
use tempfile::tempdir;

fn output(path: &Path) -> Output {
    Output::parse(path.to_str().unwrap()).unwrap()
}

fn report(output: &Output, text: &str) {
    output.write_report(|out| out.write_all(text.as_bytes())).unwrap();
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn names_in(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn parsing_leaves_no_trace() {
    let dir = tempdir().unwrap();
    let old = dir.path().join("old");
    fs::write(&old, "kept").unwrap();
    let _outputs = [output(&old), output(&dir.path().join("new"))];
    assert_eq!(names_in(dir.path()), ["old"]);
    assert_eq!(read(&old), "kept");
}

#[test]
fn unwritable_paths_are_refused_at_once() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("file"), "").unwrap();
    for (name, cause) in [
        ("missing/report", "its directory does not exist"),
        ("", "it is a directory"),
        ("new/", "it names a directory"),
        ("file/report", ""),
        (&"n".repeat(300), ""),
        ("nul\0", ""),
    ] {
        let error = Output::parse(dir.path().join(name).to_str().unwrap()).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(
            message.contains(dir.path().to_str().unwrap()) && message.contains(cause),
            "{message}"
        );
    }
    assert!(Output::parse("").unwrap_err().to_string().contains("empty"));
    assert!(Output::parse("100%").unwrap_err().to_string().contains("`%%`"));
    assert_eq!(names_in(dir.path()), ["file"]);
}

#[test]
fn placeholders_are_filled_in() {
    let dir = tempdir().unwrap();
    let file = output(&dir.path().join("報告 %p=%%p %t.SVG"));
    report(&file, "x");
    let name = names_in(dir.path()).remove(0);
    let time = name.strip_prefix(&format!("報告 {}=%p ", process::id())).unwrap();
    assert_eq!(time.replace(char::is_numeric, "0"), "0000-00-00_00-00-00.SVG");
    assert!(file.has_extension("svg") && !file.has_extension("json"));
    assert!(!Output::default().has_extension("svg"));
}

#[test]
fn a_relative_path_is_fixed_when_parsed() {
    let expected = std::env::current_dir().unwrap().join("Cargo.toml");
    assert_eq!(Output::parse("Cargo.toml").unwrap().path(), Some(expected.as_path()));
}

#[test]
fn a_failed_report_leaves_the_old_one() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("report");
    let file = output(&path);
    report(&file, "old");
    let failed = file.write_report(|out| {
        write!(out, "half")?;
        Err(Error::new(ErrorKind::Unsupported, "no heap"))?
    });
    let error = failed.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Unsupported, "no heap"));
    let error = file.write_report(|_| Err(io::Error::other("bad"))).unwrap_err();
    assert_eq!(error.to_string(), format!("cannot write to {}: bad", path.display()));
    assert_eq!(read(&path), "old");
    assert_eq!(names_in(dir.path()), ["report"]);
}

#[test]
fn readers_see_only_whole_reports() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("report");
    let file = output(&path);
    report(&file, &"-".repeat(50_000));
    thread::scope(|scope| {
        for (letter, file) in [("a", file.clone()), ("b", file), ("c", output(&path))] {
            scope.spawn(move || (0..30).for_each(|_| report(&file, &letter.repeat(50_000))));
        }
        for _ in 0..200 {
            let text = read(&path);
            assert!(text == text[..1].repeat(50_000));
        }
    });
    assert_eq!(names_in(dir.path()), ["report"]);
}

#[test]
fn lines_move_an_earlier_run_aside_and_stay_whole() {
    let dir = tempdir().unwrap();
    let path = dir.path().join("log");
    fs::write(&path, "earlier run\n").unwrap();
    let file = &output(&path);
    thread::scope(|scope| {
        for letter in ["a", "b", "c", "d"] {
            scope.spawn(move || {
                (0..100).for_each(|_| file.write_line(letter.repeat(9_000)).unwrap())
            });
        }
    });
    let _second_load = output(&path);
    let text = read(&path);
    assert_eq!(text.lines().count(), 400);
    assert!(text.lines().all(|line| line == line[..1].repeat(9_000)));
    report(file, "report\n");
    file.write_line("after").unwrap();
    assert_eq!(read(&path), "report\nafter\n");
    output(&path).write_line("third run").unwrap();
    let texts = ["log.0", "log.1", "log"].map(|name| read(&dir.path().join(name)));
    assert_eq!(texts, ["earlier run\n", "report\nafter\n", "third run\n"]);
}

#[cfg(unix)]
#[test]
fn new_files_are_private_unless_they_are_opened_up() {
    use std::os::unix::fs::MetadataExt;

    let dir = tempdir().unwrap();
    let mode = |name| dir.path().join(name).metadata().unwrap().mode() & 0o777;
    let file = |name| output(&dir.path().join(name));
    report(&file("report"), "secret");
    file("lines").write_line("secret").unwrap();
    assert_eq!([mode("report"), mode("lines")], [0o600; 2]);

    let (open_report, open_lines) = (file("report"), file("lines"));
    open_report.set_permissions(0o666);
    open_lines.set_permissions(0o640);
    report(&open_report, "public");
    open_lines.write_line("public").unwrap();
    file("lines").write_line("as the last").unwrap();
    assert_eq!(["report", "lines.0", "lines.1", "lines"].map(mode), [0o666, 0o600, 0o640, 0o640]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let dir = tempdir().unwrap();
    let (link, target) = (dir.path().join("link"), dir.path().join("target"));
    symlink("target", &link).unwrap();
    let file = output(&link);
    report(&file, "first");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    report(&file, "second");
    assert!(link.is_symlink());
    assert_eq!(read(&target), "second");
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let circle = dir.path().join("circle");
    symlink("circle", &circle).unwrap();
    assert_eq!(Output::parse(circle.to_str().unwrap()).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn names_stay_on_one_line() {
    assert_eq!(
        one_line("a\0b\r\n\x1b[2J\u{85}\u{2028}").to_string(),
        r"a\u0000b\r\n\u001b[2J\u0085\u2028"
    );
    let plain = "👩‍💻 поток \"x\";<script>\\";
    assert_eq!(one_line(plain).to_string(), plain);
    assert_eq!(format!("{:>5}|{:3}|", one_line("a\t"), one_line("é")), r"  a\t|é  |");
}

#[test]
fn a_logger_writes_whole_records_from_many_threads() {
    use io::Write;

    let dir = tempdir().unwrap();
    let path = dir.path().join("log");
    let log = output(&path);
    thread::scope(|scope| {
        for writer in 0..4 {
            let (mut own, mut shared) = (log.clone(), &log);
            scope.spawn(move || {
                for record in 0..200 {
                    writeln!(own, "{writer} {record} a").unwrap();
                    shared.write_all(format!("{writer} {record} b\n").as_bytes()).unwrap();
                }
            });
        }
    });
    let text = read(&path);
    assert_eq!(text.lines().count(), 1600);
    for writer in 0..4 {
        let own = text.lines().filter(|line| line.starts_with(&format!("{writer} ")));
        assert!(own.eq(
            (0..200).flat_map(|record| ["a", "b"].map(|way| format!("{writer} {record} {way}")))
        ));
    }
}
