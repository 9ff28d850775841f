//! Saves a class's bytes as the JVM loads it, or has the JVM load other bytes, or both.
//!
//! ```sh
//! cargo build --example class_bytes
//! java -agentpath:target/debug/examples/libclass_bytes.so=class=com.example.Shop,dump=Old.class,replace=New.class …
//! ```
#![forbid(unsafe_code)]

use std::fs;
use std::path::PathBuf;

use jvmti::prelude::*;

/// Saves or replaces a class file.
#[derive(Options)]
struct Settings {
    /// The class, such as `com.example.Shop$Cart`.
    class: String,
    /// Save its class file here.
    dump: Option<Output>,
    /// Load this class file in its place.
    replace: Option<PathBuf>,
}

struct ClassBytes {
    class: String,
    dump: Option<Output>,
    replacement: Option<Vec<u8>>,
}

#[jvmti_agent]
impl Agent for ClassBytes {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        let Settings { class, dump, replace } = load.options()?;
        let read = |path: PathBuf| {
            fs::read(&path).map_err(|error| Error::from(error).context(path.display()))
        };
        Ok(Self { class, dump, replacement: replace.map(read).transpose()? })
    }

    fn class_file_load_hook(&self, _: &Env, event: &mut ClassFile<'_>) -> Result {
        if event.name().as_ref() != Some(&self.class) {
            return Ok(());
        }
        if let Some(dump) = &self.dump {
            dump.write_report(|out| out.write_all(event.bytes()))?;
        }
        // The JVM verifies the new bytes. For a class that it would not verify, this is an error.
        self.replacement.as_ref().map_or(Ok(()), |bytes| event.replace(bytes))
    }
}
