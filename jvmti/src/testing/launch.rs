//! The command line of a JVM.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fmt};

use super::files;
use super::finished::Run;
use super::{Finished, Jdk, Jvm, Program};

type Configure = Box<dyn FnOnce(&mut Command) + Send>;

/// A JVM that is about to be started, from [`Jdk::java`] or [`Jdk::exec`].
#[must_use = "nothing starts until `run` or `spawn`"]
pub struct Launch {
    jdk: Jdk,
    executable: PathBuf,
    jvm_args: Vec<OsString>,
    /// Set if the executable is `java`.
    main_class: Option<String>,
    args: Vec<OsString>,
    check_jni: bool,
    is_plain: bool,
    library_path: Vec<PathBuf>,
    time_limit: Duration,
    configure: Vec<Configure>,
}

impl Launch {
    pub(super) fn new(jdk: &Jdk, executable: &Path) -> Self {
        let on_path = executable.components().count() == 1;
        Self {
            jdk: jdk.clone(),
            executable: if on_path { executable.to_owned() } else { files::absolute(executable) },
            jvm_args: Vec::new(),
            main_class: None,
            args: Vec::new(),
            // The checks of 8u112 warn of local references that were announced.
            check_jni: (jdk.version(), jdk.update()) > (8, 112),
            is_plain: false,
            library_path: Vec::new(),
            time_limit: Duration::from_secs(120),
            configure: Vec::new(),
        }
    }

    #[track_caller]
    pub(super) fn java(jdk: &Jdk, program: &Program) -> Self {
        let mut launch = Self::new(jdk, &jdk.tool("java"));
        launch.main_class = Some(program.main_class.clone());
        let class_path = program.class_path_after(&program.classes(jdk));
        launch.jvm_arg("-cp").jvm_arg(class_path)
    }

    /// Loads an agent with `-agentpath`. `options` may be empty. Call it again for more agents.
    pub fn agent(self, library: impl AsRef<Path>, options: &str) -> Self {
        let mut arg = OsString::from("-agentpath:");
        arg.push(files::absolute(library.as_ref()));
        if !options.is_empty() {
            arg.push("=");
            arg.push(options);
        }
        self.jvm_arg(arg)
    }

    /// Lets `-agentlib` and `System.loadLibrary` find this library by its name.
    pub fn library(mut self, library: impl AsRef<Path>) -> Self {
        let mut folder = files::absolute(library.as_ref());
        folder.pop();
        self.library_path.push(folder);
        self
    }

    /// Adds an argument for the JVM, such as `-Xmx64m`.
    pub fn jvm_arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.jvm_args([arg])
    }

    /// Adds arguments for the JVM.
    pub fn jvm_args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.jvm_args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Adds an argument for the program.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments for the program.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Sets an environment variable.
    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let (name, value) = (name.as_ref().to_owned(), value.as_ref().to_owned());
        self.configure(move |command| _ = command.env(name, value))
    }

    /// Runs in this folder, instead of an empty one that is deleted with the [`Finished`].
    pub fn current_dir(self, dir: impl AsRef<Path>) -> Self {
        let dir = files::absolute(dir.as_ref());
        self.configure(move |command| _ = command.current_dir(dir))
    }

    /// Sets how long the process may live. The default is two minutes.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Leaves out `-Xcheck:jni`, which slows JNI calls.
    pub fn without_jni_checks(mut self) -> Self {
        self.check_jni = false;
        self
    }

    /// Leaves out every option that the kit adds, and those in the environment, so that the JVM
    /// starts as under a plain `java -jar`.
    ///
    /// ```
    /// # use jvmti::testing::{Jdk, Program, build_agent};
    /// # fn example(jdk: &Jdk, program: &Program) {
    /// let mut jvm = jdk.java(program).without_options().spawn();
    /// jvm.wait_for("ready");
    /// jvm.attach(build_agent(), "").unwrap();
    /// jvm.finish().assert_clean();
    /// # }
    /// ```
    pub fn without_options(mut self) -> Self {
        self.is_plain = true;
        self.without_jni_checks().configure(|command| {
            for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
                command.env_remove(variable);
            }
        })
    }

    /// Changes the finished [`Command`] just before it starts, for what the other methods lack. A
    /// stream that this redirects is empty in the [`Finished`].
    ///
    /// ```no_run
    /// # fn example(launch: jvmti::testing::Launch, file: std::fs::File) {
    /// launch.configure(|command| _ = command.stdout(file)).run();
    /// # }
    /// ```
    pub fn configure(mut self, change: impl FnOnce(&mut Command) + Send + 'static) -> Self {
        self.configure.push(Box::new(change));
        self
    }

    /// Runs to the end, with nothing on standard input.
    ///
    /// # Panics
    ///
    /// If the process cannot start, or reaches its time limit.
    #[track_caller]
    pub fn run(self) -> Finished {
        self.spawn().finish()
    }

    /// Starts the process, and returns at once.
    ///
    /// # Panics
    ///
    /// If the process cannot start.
    #[track_caller]
    pub fn spawn(self) -> Jvm {
        let temp = files::temp_dir();
        let mut command = Command::new(&self.executable);
        command.current_dir(temp.path());
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        if self.main_class.is_some() && !self.is_plain {
            command.args(self.check_jni.then_some("-Xcheck:jni"));
            command.args((self.jdk.version() > 8).then_some("-XX:-CreateCoredumpOnCrash"));
        }
        command.args(&self.jvm_args);
        command.args(&self.main_class).args(&self.args);
        if !self.library_path.is_empty() {
            prepend_library_path(&mut command, self.library_path);
        }
        for change in self.configure {
            change(&mut command);
        }

        let words = [command.get_program()].into_iter().chain(command.get_args());
        let words: Vec<_> = words.map(OsStr::to_string_lossy).collect();
        let noisy = self.main_class.is_some() && self.check_jni && self.jdk.version() <= 8;
        let run = Run {
            launcher_warnings: if noisy { self.args.len() } else { 0 },
            jdk: self.jdk,
            command: words.join(" "),
            dir: files::absolute(command.get_current_dir().unwrap_or(temp.path())),
            time_limit: self.time_limit,
            _temp: temp,
        };
        Jvm::start(command, run, self.main_class.is_some())
    }
}

fn prepend_library_path(command: &mut Command, mut folders: Vec<PathBuf>) {
    let variable = match env::consts::OS {
        "windows" => "PATH",
        "macos" => "DYLD_LIBRARY_PATH",
        _ => "LD_LIBRARY_PATH",
    };
    if let Some(inherited) = env::var_os(variable) {
        folders.extend(env::split_paths(&inherited));
    }
    match env::join_paths(&folders) {
        Ok(value) => command.env(variable, value),
        Err(error) => panic!("cannot put {folders:?} in {variable}: {error}"),
    };
}

impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch")
            .field("executable", &self.executable)
            .field("jvm_args", &self.jvm_args)
            .field("main_class", &self.main_class)
            .field("args", &self.args)
            .finish_non_exhaustive()
    }
}
