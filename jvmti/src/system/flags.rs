//! The JVM's own command line.

use std::env;

use crate::java::Array;
use crate::{Live, Result};

impl Live {
    /// Whether each of these `-XX` flags was switched on.
    pub(crate) fn flags<const N: usize>(&self, names: [&str; N]) -> Result<[bool; N]> {
        Ok(self.given_flags(names)?.map(|given| given == Some(true)))
    }

    /// Whether each was switched on or off, if either.
    pub(crate) fn given_flags<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<bool>; N]> {
        let arguments = self.jvm_arguments()?;
        // A file of flags gives them without the prefix.
        let flags = arguments.iter().rev().map(|it| it.strip_prefix("-XX:").unwrap_or(it));
        Ok(names.map(|name| {
            flags.clone().find(|it| it.get(1..) == Some(name)).map(|it| it.starts_with('+'))
        }))
    }

    /// The management beans would load hundreds of classes to say the same.
    fn jvm_arguments(&self) -> Result<Vec<String>> {
        if self.jdk_version() < 9 {
            // Asking this JDK would load a class too, so this goes by what the launcher was given.
            let variables =
                ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(env::var_os);
            let texts =
                variables.chain(env::args_os()).map(|text| text.to_string_lossy().into_owned());
            return Ok(Vec::from_iter(texts).join(" ").split(' ').map(str::to_owned).collect());
        }
        let class = self.resolve(None, "Ljdk/internal/misc/VM;", false)?;
        // A JVM without options gives null.
        let arguments: Option<Array<'_>> =
            class.call_static("getRuntimeArguments", "()[Ljava/lang/String;", &[])?;
        arguments.iter().flat_map(|all| (0..all.len()).map(|index| all.get(index))).collect()
    }
}
