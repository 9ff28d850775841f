//! Refuses to start chosen programs, from `ProcessBuilder.start`, `startPipeline` or `Runtime.exec`.
//! The caller gets an `IOException`, or a `SecurityException` if the check itself fails. If the check
//! cannot be installed, the launch or the attach fails.
//!
//! ```sh
//! cargo build --example command_blocker --features probe
//! java -agentpath:target/debug/examples/libcommand_blocker.so=command=curl,command=wget …
//! ```
//!
//! It goes by the program's file name, as Unix reads it, and is no sandbox. It does not stop what an
//! allowed program starts (`sh -c curl`, `env curl`), a link or a copy under another name, native code,
//! or reflection into the JDK's private classes. A second attach adds no command.
#![forbid(unsafe_code)]

use jvmti::prelude::*;

/// All three ways end in its `start`, with a private copy of the command. A probe in `ProcessBuilder`
/// would see the application's list, which could give the JDK another command than it gave the check.
const STARTER: &str = "java.lang.ProcessImpl";

/// Refuses to start chosen programs.
#[derive(Options)]
struct CommandBlocker {
    /// The name of a program to refuse, in whichever folder it is.
    #[option(required)]
    command: Vec<String>,
}

/// The system reads only up to a NUL, which older JDKs let through.
fn file_name(program: &str) -> &str {
    let path = program.split_once('\0').map_or(program, |(path, _)| path);
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

impl CommandBlocker {
    fn guard(&'static self, vm: &Live) -> Result {
        let probe = vm.probe(Methods::named("start").in_classes(STARTER));
        let probe = probe.with_arguments().fail_closed().on_enter(|vm, call| {
            let program: String = call.argument::<Array<'_>>(0)?.get(0)?;
            // Some file systems ignore case.
            if !self.command.iter().any(|it| it.eq_ignore_ascii_case(file_name(&program))) {
                return Ok(());
            }
            vm.warn(format_args!("refused {program:?}"));
            call.throw(&vm.new_exception("java.io.IOException", "the command is blocked")?)
        });
        match probe.install()?.keep().sites().len() {
            0 => Err(Error::other("this JDK starts programs in some other way")),
            _ => Ok(()),
        }
    }
}

#[jvmti_agent]
impl Agent for CommandBlocker {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let this: Self = load.options()?;
        match this.command.iter().find(|it| it.is_empty() || it.contains(['/', ' ', '*'])) {
            Some(it) => Err(Error::other(format!("{it:?} is not a bare name, such as curl"))),
            None => Ok(this),
        }
    }

    fn start(&'static self, vm: &Live) -> Result {
        match self.guard(vm) {
            // After an error the application would begin unguarded.
            Err(error) if !vm.agent_info()?.is_attached() => {
                vm.warn(error);
                vm.exit(1)
            }
            other => other,
        }
    }
}
