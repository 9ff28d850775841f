//! Finding JVMs, and naming them.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use jvmti::__private::attach::{Process, Target};
use jvmti::Result;
use jvmti::output::one_line;

use super::refuse;

/// The launcher's options whose value is the next word.
const WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path \
    --add-modules --limit-modules --add-exports --add-opens --add-reads --patch-module \
    --enable-native-access --source";

struct Jvm {
    pid: u32,
    uid: u32,
    program: String,
}

/// The main class, JAR file or module, or else the executable. The arguments may be secret.
fn program(words: &[String]) -> &str {
    let mut words = words.iter().map(String::as_str);
    let executable = words.next().unwrap_or_default();
    while let Some(word) = words.next().filter(|_| Path::new(executable).ends_with("java")) {
        if let Some(module) = word.strip_prefix("--module=") {
            return module;
        } else if WITH_VALUE.split_whitespace().any(|it| it == word) {
            words.next();
        } else if !word.starts_with(['-', '@']) {
            return word;
        }
    }
    executable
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
        let process = Process::open(entry.file_name().to_str()?.parse().ok()?).ok()?;
        process.mapped().ok()?.iter().find(|it| it.is_jvm())?;
        let program = program(&process.words("cmdline").ok()?).to_owned();
        Some(Jvm { pid: process.pid, uid: process.uid, program })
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
    fn a_jvm_is_known_by_its_program_and_not_by_its_options_or_arguments() {
        for (line, expected, names) in [
            ("java -Xmx1g -jar /srv/app.jar secret", "/srv/app.jar", "/srv/app.jar app.jar app"),
            (
                "/jdk/bin/java -cp lib.jar @more com.shop.Main secret",
                "com.shop.Main",
                "com.shop.Main main",
            ),
            ("java -p mods -m shop/com.shop.Main", "shop/com.shop.Main", "com.shop.Main Main"),
            ("java --module=shop secret", "shop", "shop"),
            ("java ./Tool.java", "./Tool.java", "./Tool.java Tool.java Tool"),
            ("/opt/host secret", "/opt/host", "host"),
        ] {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            assert_eq!(program(&words), expected);
            assert!(names.split(' ').all(|name| is_called(expected, name)), "{line}");
            assert!(!["secret", "jar", "lib.jar", ""].iter().any(|name| is_called(expected, name)));
        }
    }
}
