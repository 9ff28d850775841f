//! Modules, from JDK 9. The JVM changes one by calling Java, so changes go through the gate.

use std::ffi::CStr;
use std::ptr::null_mut;

use super::handle::handle;
use super::{Class, ClassLoader};
use crate::ffi::call::{get, jvmti, list, require};
use crate::ffi::mutf8;
use crate::{Live, Result};

handle! {
    /// A `java.lang.Module`. Needs JDK 9.
    Module = "java.lang.Module"
}

impl Live {
    /// Every module, named or not. Needs JDK 9.
    #[doc(alias = "GetAllModules")]
    pub fn modules(&self) -> Result<Vec<Module<'_>>> {
        // SAFETY: the results are new references to modules.
        unsafe { Ok(self.own_all(list!(self, GetAllModules)?)) }
    }

    /// The named module in which `loader` (`None` is the boot loader) has a package such as
    /// `java.lang`, if there is one. Needs JDK 9.
    #[doc(alias = "GetNamedModule")]
    pub fn module_of_package(
        &self,
        loader: Option<&ClassLoader<'_>>,
        package: &str,
    ) -> Result<Option<Module<'_>>> {
        let loader = loader.map_or(null_mut(), |loader| loader.as_raw());
        let package = mutf8::encode(&package.replace('.', "/"));
        // SAFETY: the loader is live or null, and the result is null or a new reference.
        unsafe { Ok(self.own_nullable(get!(self, GetNamedModule, loader, package.as_ptr())?)) }
    }
}

impl<'a> Class<'a> {
    /// The module of this class. Needs JDK 9.
    #[doc(alias = "GetModule")]
    pub fn module(&self) -> Result<Module<'a>> {
        require("GetModule", "GetModule")?;
        self.call("getModule", "()Ljava/lang/Module;", &[])
    }
}

impl Module<'_> {
    /// The module's name, or `None` for a loader's unnamed module.
    pub fn name(&self) -> Result<Option<String>> {
        self.call("getName", "()Ljava/lang/String;", &[])
    }

    /// Whether the methods below can change it.
    #[doc(alias = "IsModifiableModule")]
    pub fn is_modifiable(&self) -> Result<bool> {
        // SAFETY: the module is live.
        unsafe { get!(self, IsModifiableModule, self.as_raw()) }
    }

    /// Lets this module read `other`.
    #[doc(alias = "AddModuleReads")]
    pub fn add_reads(&self, other: &Module<'_>) -> Result {
        // SAFETY: both modules are live.
        let add = || unsafe { jvmti!(self, AddModuleReads, self.as_raw(), other.as_raw()) };
        self.env().java_in_jvmti(add)
    }

    /// Exports a package, such as `sun.nio.ch`, to the module `to`.
    #[doc(alias = "AddModuleExports")]
    pub fn add_exports(&self, package: &str, to: &Module<'_>) -> Result {
        // SAFETY: both modules are live, and the string is terminated.
        self.share("export", package, |name| unsafe {
            jvmti!(self, AddModuleExports, self.as_raw(), name.as_ptr(), to.as_raw())
        })
    }

    /// Opens a package, such as `java.lang`, to reflection from the module `to`.
    #[doc(alias = "AddModuleOpens")]
    pub fn add_opens(&self, package: &str, to: &Module<'_>) -> Result {
        // SAFETY: both modules are live, and the string is terminated.
        self.share("open", package, |name| unsafe {
            jvmti!(self, AddModuleOpens, self.as_raw(), name.as_ptr(), to.as_raw())
        })
    }

    fn share(&self, verb: &str, package: &str, call: impl FnOnce(&CStr) -> Result) -> Result {
        // HotSpot makes the same string, and goes on without it if there is no room.
        let has_room = self.env().need_live("change a module")?.new_string(package).map(drop);
        let added =
            has_room.and_then(|()| self.env().java_in_jvmti(|| call(&mutf8::encode(package))));
        added.map_err(|error| error.context(format_args!("cannot {verb} package {package}")))
    }

    /// Lets this module load providers of `service`.
    #[doc(alias = "AddModuleUses")]
    pub fn add_uses(&self, service: &Class<'_>) -> Result {
        // SAFETY: the module and the class are live.
        let add = || unsafe { jvmti!(self, AddModuleUses, self.as_raw(), service.as_raw()) };
        self.env().java_in_jvmti(add)
    }

    /// Makes this module provide `service` with the class `provider`.
    #[doc(alias = "AddModuleProvides")]
    pub fn add_provides(&self, service: &Class<'_>, provider: &Class<'_>) -> Result {
        // SAFETY: the module and the classes are live.
        self.env().java_in_jvmti(|| unsafe {
            jvmti!(self, AddModuleProvides, self.as_raw(), service.as_raw(), provider.as_raw())
        })
    }
}
