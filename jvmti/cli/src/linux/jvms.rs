//! Finding JVMs, and naming them.

use std::fs;
use std::io::{self, ErrorKind, Write};

use jvmti::__private::attach::Target;
use jvmti::Result;
use jvmti::output::one_line;

use super::refuse;

struct Jvm {
    pid: u32,
    uid: u32,
    program: String,
}

/// `/srv/app.jar` is also `app.jar` and `app`, and `com.shop.Main` is also `Main`.
fn is_called(program: &str, name: &str) -> bool {
    let file = program.rsplit('/').next().unwrap_or(program);
    let stem = file.strip_suffix(".jar").or(file.strip_suffix(".java"));
    let short = stem.or(file.rsplit('.').next()).unwrap_or(file);
    let mut forms = [program, file, short].into_iter();
    forms.any(|it| it.eq_ignore_ascii_case(name.trim_start_matches("./")) || it == name)
}

/// By their libraries, since a JVM's file of counters can be off, or in another namespace.
fn all() -> Result<Vec<Jvm>> {
    let describe = |entry: fs::DirEntry| {
        let target = Target::open(entry.file_name().to_str()?.parse().ok()?).ok()?;
        Some(Jvm {
            pid: target.process.pid,
            uid: target.process.uid,
            program: target.program().ok()?,
        })
    };
    let mut jvms = Vec::from_iter(fs::read_dir("/proc")?.flatten().filter_map(describe));
    jvms.sort_by_key(|jvm| jvm.pid);
    Ok(jvms)
}

fn table(jvms: &[Jvm]) -> String {
    let mut table = format!("{:>8} {:>8}  PROGRAM\n", "PID", "UID");
    for Jvm { pid, uid, program } in jvms {
        table += &format!("{pid:>8} {uid:>8}  {}\n", one_line(program));
    }
    table
}

/// A reader that has had enough is no failure.
pub(super) fn write_out(text: &str) -> Result {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub(super) fn print() -> Result {
    write_out(&table(&all()?))
}

pub(super) fn find(name: &str) -> Result<Target> {
    let name = name.trim();
    if let Ok(pid) = name.parse() {
        return Target::open(pid);
    }
    let mut jvms = all()?;
    jvms.retain(|jvm| is_called(&jvm.program, name));
    match &jvms[..] {
        [only] => Target::open(only.pid),
        [] => refuse(format_args!(
            "no JVM is called `{name}`; `jvmti list` shows those that this user can reach"
        )),
        _ => refuse(format_args!(
            "several JVMs are called `{name}`, so give a process id:\n{}",
            table(&jvms)
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_has_its_short_names_and_no_others() {
        for (program, names) in [
            ("/srv/app.jar", "/srv/app.jar app.jar app"),
            ("com.shop.Main", "com.shop.Main main"),
            ("shop/com.shop.Main", "com.shop.Main Main"),
            ("./Tool.java", "./Tool.java Tool.java Tool"),
        ] {
            assert!(names.split(' ').all(|name| is_called(program, name)), "{program}");
            assert!(!["jar", "srv", "ain", ""].iter().any(|name| is_called(program, name)));
        }
    }
}
