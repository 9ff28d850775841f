//! Class loaders, and finding classes.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

use super::handle::{JdkClass, handle};
use super::{Class, ClassStatus, Weak, signature};
use crate::error::fail;
use crate::ffi::call::{has, jni, list};
use crate::runtime::lock;
use crate::{Env, ErrorKind, Live, Result};

handle! {
    /// A `java.lang.ClassLoader`. Where a loader is optional, `None` is the boot loader.
    ClassLoader = "java.lang.ClassLoader", |object| {
        static CLASS: JdkClass = JdkClass::new("java.lang.ClassLoader");
        match has!(GetModule) {
            false => CLASS.has_instance(object),
            true => CLASS.has_finished_instance(object, c"unnamedModule", c"Ljava/lang/Module;"),
        }
    }
}

impl<'a> ClassLoader<'a> {
    /// The classes that this loader has defined, or has found through another.
    #[doc(alias = "GetClassLoaderClasses")]
    pub fn classes(&self) -> Result<Vec<Class<'a>>> {
        // SAFETY: the loader is live, and the results are new references to classes.
        unsafe { Ok(self.env().own_all(list!(self, GetClassLoaderClasses, self.as_raw())?)) }
    }

    /// Like [`Live::find_class`], through this loader.
    pub fn find_class(&self, name: &str) -> Result<Class<'a>> {
        self.env().find_class_in(Some(self), name)
    }
}

impl Live {
    /// Every class that is loaded, array classes included.
    #[doc(alias = "GetLoadedClasses")]
    pub fn classes(&self) -> Result<Vec<Class<'_>>> {
        // SAFETY: the results are new references to classes.
        unsafe { Ok(self.own_all(list!(self, GetLoadedClasses)?)) }
    }

    /// The loaded classes whose methods and fields can be listed: those for which
    /// [`class_prepare`](crate::Agent::class_prepare) is past. An agent catches up with them in
    /// [`start`](crate::Agent::start); one that is prepared meanwhile may come both ways.
    pub fn prepared_classes(&self) -> Result<Vec<Class<'_>>> {
        let mut classes = self.classes()?;
        classes.retain(|class| class.status().is_ok_and(|is| is.contains(ClassStatus::PREPARED)));
        Ok(classes)
    }

    /// Loads and initialises a class through the system class loader: `java.util.Map$Entry`,
    /// `int[]`, `int`. Fails with [`NotFound`](ErrorKind::NotFound) if there is none.
    ///
    /// An agent that `System.loadLibrary` started first asks the loader of the class that called it.
    /// To look among the loaded classes without running any code, use [`classes`](Self::classes).
    #[doc(alias = "FindClass")]
    pub fn find_class(&self, name: &str) -> Result<Class<'_>> {
        // These are never an application's, and asking another loader could recurse into a class
        // that it is loading.
        let is_boot = name.starts_with("java.lang.") || name.starts_with("java/lang/");
        let first = match is_boot {
            true => Some(self.find_class_in(None, name)),
            false => self.home_loader()?.map(|home| self.find_class_in(Some(&home), name)),
        };
        let in_system = || self.find_class_in(Some(&self.system_class_loader()?), name);
        match first {
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => in_system(),
            // The caller's loader may have been closed.
            Some(Err(error)) if !is_boot => in_system().map_err(|_| error),
            Some(found) => found,
            None => in_system(),
        }
    }

    /// Loads a class through the first loader on the current thread's stack that has it, without
    /// initialising it. If none has, it is left to [`find_class`](Self::find_class).
    pub(super) fn find_class_as_caller(&self, name: &str) -> Result<Class<'_>> {
        let descriptor = signature::descriptor_of(name);
        // No loader of the application's can have a class of its own in `java`.
        if !descriptor.starts_with('L') || descriptor.starts_with("Ljava/") {
            return self.find_class(name);
        }
        let mut asked = Vec::new();
        for frame in (0..).map_while(|depth| self.frame(depth).ok()) {
            let loader = frame.location().method().class()?.loader()?;
            let Some(loader) = loader.filter(|loader| !asked.contains(loader)) else { continue };
            match self.resolve(Some(&loader), &descriptor, false) {
                Err(error) if error.is_exception(self, "java.lang.ClassNotFoundException") => {}
                found => return found,
            }
            asked.push(loader);
        }
        self.find_class(name)
    }

    fn home_loader(&self) -> Result<Option<ClassLoader<'_>>> {
        let home = lock(&self.runtime().home_loader).clone();
        home.map_or(Ok(None), |home| home.get(self))
    }

    /// Notes the loader of the innermost frame that is not the boot loader's.
    pub(crate) fn note_home_loader(&self) -> Result {
        let frames = (0..).map_while(|depth| self.frame(depth).ok());
        let mut loaders =
            frames.filter_map(|it| it.location().method().class().ok()?.loader().ok()?);
        let home = loaders.next().map(|loader| Weak::new(&loader).map(Arc::new)).transpose()?;
        self.set_home_loader(home);
        Ok(())
    }

    pub(crate) fn set_home_loader(&self, home: Option<Arc<Weak<ClassLoader<'static>>>>) {
        // Deleting the old reference calls the JVM, which must not happen under the lock.
        let _old = std::mem::replace(&mut *lock(&self.runtime().home_loader), home);
    }

    /// The loader of the class path.
    pub fn system_class_loader(&self) -> Result<ClassLoader<'_>> {
        let loaders = self.find_class_in(None, "java.lang.ClassLoader")?;
        loaders.call_static("getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])
    }
}

impl Env {
    fn find_class_in(&self, loader: Option<&ClassLoader<'_>>, name: &str) -> Result<Class<'_>> {
        let descriptor = signature::descriptor_of(name);
        if signature::code(&descriptor) != b'L' {
            // `forName` would look for a class that is named like the descriptor.
            let class = self.resolve(None, "Ljava/lang/Class;", false)?;
            let takes = "(Ljava/lang/String;)Ljava/lang/Class;";
            return class.call_static("getPrimitiveClass", takes, &[&name]);
        }
        match self.resolve(loader, &descriptor, true) {
            Err(error) if error.is_exception(self, "java.lang.ClassNotFoundException") => {
                fail!(NotFound, "cannot find class {name}")
            }
            other => other,
        }
    }

    /// The class that `loader` means by `descriptor`, by the JVM's own rules.
    pub(crate) fn resolve(
        &self,
        loader: Option<&ClassLoader<'_>>,
        descriptor: &str,
        initialise: bool,
    ) -> Result<Class<'_>> {
        let name = self
            .need_live("load a class")?
            .new_string(&signature::internal_name(descriptor).replace('/', "."))?;
        // `Class` is reached through an object, because FindClass would ask the caller's loader.
        let class = name.class()?.class()?;
        let arguments = [
            jni_sys::jvalue { l: name.as_raw() },
            jni_sys::jvalue { z: initialise },
            jni_sys::jvalue { l: loader.map_or(null_mut(), |loader| loader.as_raw()) },
            jni_sys::jvalue { l: null_mut() },
        ];
        // SAFETY: the arguments fit both descriptors, and the result is a new reference to a class.
        let call = |method: &CStr, takes: &CStr| unsafe {
            let method = self.java(|jni| {
                jni!(jni, GetStaticMethodID, class.as_raw(), method.as_ptr(), takes.as_ptr())
            })?;
            self.own(self.java(|jni| {
                jni!(jni, CallStaticObjectMethodA, class.as_raw(), method, arguments.as_ptr())
            })?)
        };
        match call(c"forName", c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;") {
            // A security manager takes the application's frame for the caller, and denies it the boot
            // loader. The method behind that check also takes a caller, which may be null.
            Err(error)
                if loader.is_none()
                    && error.is_exception(self, "java.security.AccessControlException") =>
            {
                let takes = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;";
                call(c"forName0", takes)
            }
            found => found,
        }
    }
}
