//! Opens packages of the JDK to reflection from the class path, as `--add-opens` does, but also in
//! a JVM that is already running. Needs JDK 9 or newer.
//!
//! ```sh
//! cargo build --example open_modules
//! java -agentpath:target/debug/examples/libopen_modules.so=package=java.lang,package=java.util …
//! jvmti attach PID target/debug/examples/libopen_modules.so package=java.lang
//! ```
#![forbid(unsafe_code)]

use jvmti::java::Module;
use jvmti::prelude::*;

/// Opens packages to the class path.
#[derive(Options)]
struct OpenModules {
    /// A package to open, such as `java.lang`.
    #[option(rename = "package")]
    packages: Vec<String>,
}

#[jvmti_agent]
impl Agent for OpenModules {
    fn new(load: &mut Load<'_>) -> Result<Self> {
        load.options()
    }

    fn start(&self, vm: &Live) -> Result {
        let modules = vm.modules()?;
        let class_path: Module<'_> =
            vm.system_class_loader()?.call("getUnnamedModule", "()Ljava/lang/Module;", &[])?;
        for package in &self.packages {
            owner(&modules, package)?.add_opens(package, &class_path)?;
        }
        Ok(())
    }
}

fn owner<'m, 'a>(modules: &'m [Module<'a>], package: &str) -> Result<&'m Module<'a>> {
    for module in modules {
        let packages: Object<'_> = module.call("getPackages", "()Ljava/util/Set;", &[])?;
        let has_it = packages.call("contains", "(Ljava/lang/Object;)Z", &[&package])?;
        // A loader's unnamed module may list the packages of its named ones too.
        if has_it && module.name()?.is_some() {
            return Ok(module);
        }
    }
    Err(Error::new(ErrorKind::NotFound, format_args!("no module has the package {package}")))
}
