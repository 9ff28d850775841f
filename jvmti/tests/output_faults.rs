//! Output to pipes, devices and files that misbehave.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, thread};

use jvmti::options::OptionValue;
use jvmti::output::Output;
use tempfile::{TempDir, tempdir};

/// Runs the calling test again in a process of its own, which `body` may change at will.
fn in_child(body: impl FnOnce(&Path)) {
    const DIRECTORY: &str = "JVMTI_OUTPUT_TEST_DIRECTORY";
    const PASSED: i32 = 42;
    if let Some(directory) = env::var_os(DIRECTORY) {
        // SAFETY: the calls take no pointers. They set a time limit, and give SIGPIPE the fatal
        // action that it has in a JVM's launcher.
        unsafe {
            libc::alarm(120);
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        }
        body(Path::new(&directory));
        process::exit(PASSED);
    }
    let directory = tempdir().unwrap();
    let child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(DIRECTORY, directory.path())
        .output()
        .unwrap();
    assert_eq!(child.status.code(), Some(PASSED), "{child:?}");
}

fn redirect_standard_output(to: &impl AsRawFd) {
    // SAFETY: both descriptors are open, and the child process owns its standard output.
    assert_eq!(unsafe { libc::dup2(to.as_raw_fd(), 1) }, 1);
}

fn output(path: &Path) -> Output {
    Output::parse(path.to_str().unwrap()).unwrap()
}

fn report(output: &Output, text: &str) -> Result<(), String> {
    let result = output.write_report(|out| out.write_all(text.as_bytes()));
    result.map_err(|error| error.to_string())
}

fn fifo() -> (TempDir, PathBuf) {
    let dir = tempdir().unwrap();
    let path = dir.path().join("fifo");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    (dir, path)
}

/// More text than any pipe or socket holds.
fn long_report() -> String {
    (0..300_000).map(|number| format!("{number}\n")).collect()
}

#[test]
fn a_closed_pipe_is_an_error_and_not_a_signal() {
    in_child(|_| {
        let mut reader = Command::new("true").stdin(process::Stdio::piped()).spawn().unwrap();
        redirect_standard_output(&OwnedFd::from(reader.stdin.take().unwrap()));
        reader.wait().unwrap();
        for _ in 0..3 {
            let error = Output::default().write_line("lost").unwrap_err().to_string();
            assert!(error.starts_with("cannot write to standard output: Broken pipe"), "{error}");
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_written_and_never_replaced() {
    let error = report(&output("/dev/full".as_ref()), "x").unwrap_err();
    assert!(error.starts_with("cannot write to /dev/full: No space left"), "{error}");
    assert_eq!(report(&output("/dev/null".as_ref()), "x"), Ok(()));
    assert!(fs::metadata("/dev/full").unwrap().file_type().is_char_device());
}

#[test]
fn a_stalled_reader_fails_the_write_and_can_resume() {
    in_child(|_| {
        let (mut reader, writer) = UnixStream::pair().unwrap();
        redirect_standard_output(&writer);
        let (out, text) = (Output::default(), long_report());
        assert!(report(&out, &text).unwrap_err().contains("its reader has stalled"));
        // If each of these waited, they would outlast the child's time limit.
        for _ in 0..5_000 {
            assert!(out.write_line("dropped").unwrap_err().to_string().contains("stalled"));
        }
        // SAFETY: this only reads the flags of an open descriptor.
        let flags = unsafe { libc::fcntl(1, libc::F_GETFL) };
        assert_eq!(flags & libc::O_NONBLOCK, 0);

        let mut received = vec![0; text.len()];
        reader.read_exact(&mut received).unwrap();
        assert!(received == text.as_bytes());
        out.write_line("again").unwrap();
        reader.read_exact(&mut received[..6]).unwrap();
        assert_eq!(&received[..6], b"again\n");
    });
}

#[test]
fn a_non_blocking_standard_output_gets_everything() {
    in_child(|_| {
        let (mut reader, writer) = UnixStream::pair().unwrap();
        writer.set_nonblocking(true).unwrap();
        redirect_standard_output(&writer);
        let text = long_report();
        let mut received = vec![0; text.len()];
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(200));
                reader.read_exact(&mut received).unwrap();
            });
            report(&Output::default(), &text).unwrap();
        });
        assert!(received == text.as_bytes());
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_is_out_of_threads_can_still_write() {
    in_child(|_| {
        let (mut reader, writer) = UnixStream::pair().unwrap();
        redirect_standard_output(&writer);
        let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live `rlimit`. The limit does not bind root, so we leave root.
        unsafe {
            libc::setuid(65534);
            libc::setrlimit(libc::RLIMIT_NPROC, &none);
        }
        let out = Output::default();
        out.write_line("still").unwrap();
        let mut received = [0; 6];
        reader.read_exact(&mut received).unwrap();
        assert_eq!(&received, b"still\n");
        assert!(report(&out, &long_report()).unwrap_err().contains("cannot start a thread"));
    });
}

#[test]
fn a_fifo_without_a_reader_fails_the_write() {
    let (_dir, path) = fifo();
    let error = report(&output(&path), "late").unwrap_err();
    assert!(error.contains("fifo: no reader has opened it"), "{error}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "late");
    assert!(path.metadata().unwrap().file_type().is_fifo());
}

#[cfg(target_os = "linux")]
#[test]
fn a_slow_reader_gets_the_whole_report() {
    let (_dir, path) = fifo();
    let (out, text) = (output(&path), long_report());
    let reader = thread::spawn(move || {
        let mut file = File::open(path).unwrap();
        // For four seconds, too little is read to wake the writer.
        let mut received = vec![0; 40];
        for byte in received.chunks_mut(1) {
            file.read_exact(byte).unwrap();
            thread::sleep(Duration::from_millis(100));
        }
        file.read_to_end(&mut received).unwrap();
        received
    });
    report(&out, &text).unwrap();
    assert!(reader.join().unwrap() == text.as_bytes());
}

#[test]
fn long_lines_from_small_stacks_stay_whole_in_a_pipe() {
    let (_dir, path) = fifo();
    let out = output(&path);
    let reader = thread::spawn(move || fs::read_to_string(path).unwrap());
    thread::scope(|scope| {
        for letter in ["a", "b", "c", "d"] {
            let out = &out;
            let write = move || (0..50).for_each(|_| out.write_line(letter.repeat(9_000)).unwrap());
            let small = thread::Builder::new().stack_size(32 * 1024);
            small.spawn_scoped(scope, write).unwrap();
        }
    });
    report(&out, "").unwrap();
    let text = reader.join().unwrap();
    assert_eq!(text.lines().count(), 200);
    assert!(text.lines().all(|line| line == line[..1].repeat(9_000)));
}

#[test]
fn a_file_that_the_application_has_open_is_added_to() {
    in_child(|dir| {
        let path = dir.join("out");
        let mut application = File::create(&path).unwrap();
        writeln!(application, "before").unwrap();
        let by_number = format!("/dev/fd/{}", application.as_raw_fd());
        report(&output(by_number.as_ref()), "by number\n").unwrap();
        redirect_standard_output(&application);
        report(&output("/dev/stdout".as_ref()), "by device\n").unwrap();
        report(&output(&path), "by name\n").unwrap();
        writeln!(application, "after").unwrap();
        let expected = "before\nby number\nby device\nby name\nafter\n";
        assert_eq!(fs::read_to_string(path).unwrap(), expected);
    });
}

/// Makes writes past `bytes` fail, as on a full disk.
fn limit_file_size(bytes: libc::rlim_t) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: the pointer is to a live `rlimit`, and ignoring a signal runs no code.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
    }
}

#[test]
fn a_full_disk_leaves_the_old_report_and_no_torn_line() {
    in_child(|dir| {
        let path = dir.join("report");
        let out = output(&path);
        limit_file_size(100);
        report(&out, "old\n").unwrap();
        assert!(report(&out, &"x".repeat(200)).unwrap_err().contains("report: File too large"));
        assert!(out.write_line("x".repeat(200)).is_err());
        out.write_line("short").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "old\nshort\n");
        assert_eq!(fs::read_dir(dir).unwrap().count(), 1);
    });
}

#[test]
fn a_writable_file_in_a_closed_directory_is_overwritten() {
    in_child(|dir| {
        let set_mode =
            |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode));
        env::set_current_dir(dir).unwrap();
        for (name, mode) in [("open", 0o666), ("read-only", 0o444)] {
            fs::write(name, "the old report").unwrap();
            set_mode(name.as_ref(), mode).unwrap();
        }
        set_mode(dir, 0o555).unwrap();
        // SAFETY: the call takes no pointers. It fails unless we are root, whom modes do not bind.
        unsafe { libc::setuid(65534) };

        for name in ["read-only", "new"] {
            let error = Output::parse(name).unwrap_err().to_string();
            assert!(error.contains("Permission denied"), "{error}");
        }
        let out = output("open".as_ref());
        env::set_current_dir("/").unwrap();
        limit_file_size(100);
        for text in ["short", "longer than the old report"] {
            report(&out, text).unwrap();
            assert!(report(&out, &"x".repeat(200)).is_err());
            assert_eq!(fs::read_to_string(dir.join("open")).unwrap(), text);
        }
        // Lets a parent that is not root remove the directory.
        let _ = set_mode(dir, 0o755);
    });
}
