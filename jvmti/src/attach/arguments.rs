//! How a JVM was started. The application's own arguments are no options of the JVM's, and may be secret.

use std::path::Path;

use super::Target;
use crate::Result;

/// The launcher's options whose value is the next word.
const WITH_VALUE: &str = "-cp -classpath --class-path -p --module-path --upgrade-module-path \
    --add-modules --limit-modules --add-exports --add-opens --add-reads --patch-module \
    --enable-native-access --source";

/// The options on a command line of `java`, and the program after them. An `@file` may hold the program,
/// so nothing after one is known.
fn split(words: &[String]) -> (&[String], Option<&str>) {
    let Some((_, rest)) = words.split_first().filter(|it| Path::new(it.0).ends_with("java")) else {
        return (&[], None);
    };
    let mut index = 0;
    while let Some(word) = rest.get(index).filter(|it| !it.starts_with('@')) {
        if let Some(module) = word.strip_prefix("--module=") {
            return (&rest[..index], Some(module));
        } else if !word.starts_with('-') {
            return (&rest[..index], Some(word));
        }
        index += if WITH_VALUE.split_whitespace().any(|it| it == word) { 2 } else { 1 };
    }
    (&rest[..index.min(rest.len())], None)
}

impl Target {
    /// The text of one of the JVM's performance counters, unless those are off.
    pub(super) fn counter(&self, name: &str) -> Option<String> {
        let mut mapped = self.process.mapped().ok()?.into_iter();
        let file = mapped.find(|it| it.path.to_string_lossy().contains("/hsperfdata_"))?;
        let bytes = self.as_its_user(|| self.root.resolve(&file.path)?.read()).ok()?;
        // An entry has its name, up to eight zeros, and its value.
        let text = String::from_utf8_lossy(&bytes);
        let mut pieces = text.split_once(&format!("{name}\0"))?.1.split('\0').take(8);
        pieces.find(|it| !it.is_empty() && !it.contains(char::is_control)).map(str::to_owned)
    }

    /// Its main class, JAR file or module, or else its executable.
    pub fn program(&self) -> Result<String> {
        let words = self.process.words("cmdline")?;
        let counted = || Some(self.counter("sun.rt.javaCommand")?.split(' ').next()?.to_owned());
        let program = split(&words).1.map(str::to_owned).or_else(counted);
        Ok(program.or(words.into_iter().next()).unwrap_or_default())
    }

    /// Its options as far as they can be seen, with spaces between them. The last of two holds.
    pub(super) fn options(&self) -> Result<String> {
        let variables = self.process.words("environ")?;
        let variable = |name: &str| {
            let value = variables.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
            value.unwrap_or_default().to_owned()
        };
        let sources = [
            self.counter("java.rt.vmFlags").unwrap_or_default(),
            self.counter("java.rt.vmArgs").unwrap_or_default(),
            variable("JAVA_TOOL_OPTIONS"),
            variable("JDK_JAVA_OPTIONS"),
            split(&self.process.words("cmdline")?).0.join(" "),
            variable("_JAVA_OPTIONS"),
        ];
        Ok(sources.join(" "))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_applications_arguments_are_neither_options_nor_the_program() {
        for (line, options, program) in [
            ("java -Xmx1g -jar /srv/app.jar -Xrs", "-Xmx1g -jar", Some("/srv/app.jar")),
            (
                "/jdk/bin/java -cp lib.jar com.shop.Main secret",
                "-cp lib.jar",
                Some("com.shop.Main"),
            ),
            ("java -p mods -m shop/shop.Main", "-p mods -m", Some("shop/shop.Main")),
            ("java --module=shop secret", "", Some("shop")),
            ("java -Xrs @more secret", "-Xrs", None),
            ("java -cp", "-cp", None),
            ("/opt/host -Xrs secret", "", None),
        ] {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            let found = super::split(&words);
            assert_eq!((&*found.0.join(" "), found.1), (options, program));
        }
    }
}
