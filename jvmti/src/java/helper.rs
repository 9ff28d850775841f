//! Classes of the author's in the boot loader.
//!
//! The JVM does not verify that loader's classes, so it first verifies copies, in a trial loader that
//! has only those and the boot loader behind it. The result holds for as long as each name means the
//! same bytes in both. So no hook may change a copy, and every name is taken for its bytes before the
//! first class is defined, in a map that all the agents in the JVM share.

use super::{Class, ClassLoader, ClassStatus, Module, Object, define, type_name};
use crate::classfile::outline::{self, Outline};
use crate::classfile::stub;
use crate::error::fail;
use crate::ffi::call::has;
use crate::{Live, Result};

/// The class of the trial loaders, which also holds the map from names to bytes. Copies of the library
/// share it, so neither may ever change.
const TRIAL_LOADER: &str = "java/lang/JvmtiHelpers";

/// The JDK's classes trust their own packages, and HotSpot knows some classes by name.
const JDK_PACKAGES: &str = "apple/ com/apple/ com/oracle/ com/sun/ java/ javafx/ javax/ jdk/ \
    netscape/ org/ietf/ org/jcp/ org/omg/ org/w3c/ org/xml/ sun/";

fn is_jdks(name: &str) -> bool {
    JDK_PACKAGES.split(' ').any(|package| name.starts_with(package))
}

fn dotted(name: &str) -> String {
    name.replace('/', ".")
}

impl Live {
    /// Has the JVM verify these class files, and defines them in the boot loader, where every loader
    /// that asks its parent finds them. Their native methods can be [bound](Class::bind_native).
    ///
    /// Give all the classes that belong together in one call, nested ones too. They come back in the
    /// same order, and are not initialised. They stay for as long as the JVM runs. A later call with
    /// the same bytes, by any agent, gives the same classes, and the last to bind a method has it.
    ///
    /// ```standalone_crate
    /// # use jvmti::prelude::*;
    /// # const METRICS: &[u8] = &[];
    /// # struct Metrics;
    /// # #[jvmti_agent]
    /// # impl Agent for Metrics {
    /// # fn new(_: &mut Load<'_>) -> Result<Self> { Ok(Self) }
    /// // const METRICS: &[u8] = include_bytes!("Metrics.class");
    /// fn start(&self, vm: &Live) -> Result {
    ///     vm.define_helpers(&[METRICS])?;
    ///     vm.prepared_classes()?.iter().try_for_each(|class| self.class_prepare(vm, class))
    /// }
    ///
    /// fn class_prepare(&self, _: &Env, class: &Class<'_>) -> Result {
    ///     if class.name()? == "com.example.Metrics" {
    ///         class.bind_native("version", |_: &Self, _: &Live| Ok(1_i32))?;
    ///     }
    ///     Ok(())
    /// }
    /// # }
    /// ```
    ///
    /// At launch, the classes that come back can simply be bound. After an attach, a thread that is
    /// looking for one could call it first and get an `UnsatisfiedLinkError`, so bind it as above.
    ///
    /// # What the application sees
    ///
    /// - A helper takes the place of a stub of its name on the class path. A loader that has already
    ///   loaded the stub keeps it, and a warning says so. One that looks at its own classes first, as a
    ///   web application's does, also takes the stub.
    /// - Code that has already failed to link to the class goes on failing. `Class.forName` finds it.
    /// - Every module that exists is made to read the helpers. A later one needs
    ///   [`add_reads`](Module::add_reads), unless it uses reflection.
    ///
    /// The agent also gets class events for the copies that are verified, which never run.
    ///
    /// # Errors
    ///
    /// | Kind | Cause |
    /// |---|---|
    /// | [`InvalidInput`](crate::ErrorKind::InvalidInput), [`Exception`](crate::ErrorKind::Exception) | The bytes are no valid class for this JDK. |
    /// | [`NotFound`](crate::ErrorKind::NotFound) | A helper names a class that is neither a helper nor the boot loader's. The application's are not, and from JDK 9 nor is `java.sql`. |
    /// | [`Refused`](crate::ErrorKind::Refused) | The name is taken, by other bytes. The package is the JDK's or a named module's. The class has one of the JDK's internal annotations. The JVM runs with `-Xverify:none`. |
    pub fn define_helpers(&self, classes: &[&[u8]]) -> Result<Vec<Class<'_>>> {
        if define::is_verification_off() {
            fail!(
                Refused,
                "cannot define helpers: this JVM verifies no class; start it without -Xverify:none \
                 or -noverify"
            );
        }
        let helpers = read(classes)?;
        let Some(ordered) = outline::in_order(&helpers) else {
            fail!(InvalidInput, "cannot define helpers: one of them inherits from itself");
        };
        let bytes = stub::empty_loader(TRIAL_LOADER);
        // SAFETY: the tests have every JDK verify these bytes.
        let loaders = unsafe { self.boot_class_or_define(TRIAL_LOADER, &bytes) }?;
        let taken = Taken::of(&loaders)?;
        let mut is_new = false;
        for_each(&ordered, |helper| {
            is_new |= !self.has_helper(helper, &taken)?;
            self.check_helper(helper, &helpers)
        })?;
        if is_new {
            let trial: ClassLoader<'_> = loaders.new_object("()V", &[])?.cast()?;
            for_each(&ordered, |helper| trial.define_copy(helper))?;
            for_each(&ordered, |helper| trial.verify_copy(helper))?;
            for_each(&ordered, |helper| taken.take(helper))?;
            self.warn_of_stubs(&helpers)?;
        }
        self.let_modules_read_helpers()?;
        for_each(&ordered, |it| {
            // SAFETY: any that is not defined yet has just been verified, and the classes that it names
            // are the boot loader's, or taken for the bytes that it was verified with.
            unsafe { self.boot_class_or_define(&it.name, it.bytes) }.map(drop)
        })?;
        helpers.iter().map(|it| self.resolve(None, &format!("L{};", it.name), false)).collect()
    }

    /// Whether the helper is defined already. Fails if their name means another class.
    fn has_helper(&self, helper: &Outline<'_>, taken: &Taken<'_>) -> Result<bool> {
        if is_jdks(&helper.name) {
            fail!(Refused, "its package is reserved for the JDK");
        }
        // In this order, because another thread takes a name before it defines the class.
        let exists = self.boot_class(&helper.name)?.is_some();
        match taken.bytes_of(&helper.name)? {
            Some(bytes) => require_same(&bytes, helper).map(|()| exists),
            None if exists => fail!(Refused, "the boot loader has a class of that name"),
            None => Ok(false),
        }
    }

    fn check_helper(&self, helper: &Outline<'_>, all: &[Outline<'_>]) -> Result {
        if let Some(annotation) = &helper.internal_annotation {
            fail!(Refused, "it names {}, which only the JDK may use", type_name(annotation));
        }
        if let Some(module) = self.module_with_package_of(&helper.name)? {
            fail!(
                Refused,
                "its package belongs to the module {}, where loaders would look instead",
                module.name()?.unwrap_or_default()
            );
        }
        for name in &helper.named {
            if all.iter().all(|other| other.name != *name) && self.boot_class(name)?.is_none() {
                fail!(
                    NotFound,
                    "it names {}, which is neither among the helpers nor a class of the boot loader",
                    dotted(name)
                );
            }
        }
        Ok(())
    }

    /// The named module of the system class loader, or of one behind it, that has this class's package.
    fn module_with_package_of(&self, class: &str) -> Result<Option<Module<'_>>> {
        let (true, Some((package, _))) = (has!(GetNamedModule), class.rsplit_once('/')) else {
            return Ok(None);
        };
        let mut loader = Some(self.system_class_loader()?);
        loop {
            match (self.module_of_package(loader.as_ref(), package)?, loader) {
                (None, Some(child)) => {
                    loader = child.call("getParent", "()Ljava/lang/ClassLoader;", &[])?;
                }
                (found, _) => return Ok(found),
            }
        }
    }

    fn warn_of_stubs(&self, helpers: &[Outline<'_>]) -> Result {
        for class in self.classes()? {
            let Some(loader) = class.loader()? else { continue };
            let name = class.name()?;
            if helpers.iter().any(|it| dotted(&it.name) == name) && !loader.is_trial()? {
                self.warn(format_args!(
                    "a {} has already loaded its own {name}, and keeps that in place of the helper",
                    loader.class()?.name()?
                ));
            }
        }
        Ok(())
    }

    /// It comes before the definitions, because a class that has failed to link to one never retries.
    fn let_modules_read_helpers(&self) -> Result {
        if !has!(GetAllModules) {
            return Ok(());
        }
        let boot = self.resolve(None, "Ljdk/internal/loader/BootLoader;", false)?;
        let home: Module<'_> = boot.call_static("getUnnamedModule", "()Ljava/lang/Module;", &[])?;
        self.modules()?.iter().try_for_each(|module| module.add_reads(&home))
    }

    /// Loads the class if the boot loader has it.
    fn boot_class(&self, name: &str) -> Result<Option<Class<'_>>> {
        match self.resolve(None, &format!("L{name};"), false) {
            Err(error) if error.is_exception(self, "java.lang.ClassNotFoundException") => Ok(None),
            found => found.map(Some),
        }
    }

    /// # Safety
    /// The bytes would pass verification.
    unsafe fn boot_class_or_define(&self, name: &str, bytes: &[u8]) -> Result<Class<'_>> {
        if let Some(class) = self.boot_class(name)? {
            return Ok(class);
        }
        // SAFETY: upheld by the caller.
        let defined = unsafe { self.define_in(None, bytes) };
        // Another thread may have been quicker.
        defined.or_else(|error| self.boot_class(name)?.ok_or(error))
    }
}

fn read<'b>(classes: &[&'b [u8]]) -> Result<Vec<Outline<'b>>> {
    let mut helpers: Vec<Outline<'_>> = Vec::new();
    for (index, bytes) in classes.iter().enumerate() {
        let Some(helper) = Outline::read(bytes) else {
            fail!(InvalidInput, "cannot define helper {}: it is not a class file", index + 1);
        };
        if helpers.iter().any(|other| other.name == helper.name) {
            fail!(
                InvalidInput,
                "cannot define the helper {}: it is given twice",
                dotted(&helper.name)
            );
        }
        helpers.push(helper);
    }
    Ok(helpers)
}

/// Takes one step with each helper, and names the one with which it fails.
fn for_each(helpers: &[&Outline<'_>], mut step: impl FnMut(&Outline<'_>) -> Result) -> Result {
    helpers.iter().try_for_each(|helper| {
        let name = dotted(&helper.name);
        step(helper).map_err(|error| error.context(format_args!("cannot define the helper {name}")))
    })
}

fn require_same(bytes: &[u8], helper: &Outline<'_>) -> Result {
    if bytes != helper.bytes {
        fail!(
            Refused,
            "this JVM already has a helper of that name with other bytes; rename the class, or \
             restart the JVM"
        );
    }
    Ok(())
}

/// The bytes of every helper that has been verified, by its name.
struct Taken<'a>(Object<'a>);

impl<'a> Taken<'a> {
    fn of(loaders: &Class<'a>) -> Result<Self> {
        loaders.env().resolve(None, &format!("L{TRIAL_LOADER};"), true)?;
        loaders.field("taken")?.get(None).map(Self)
    }

    fn bytes_of(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.0.call("get", "(Ljava/lang/Object;)Ljava/lang/Object;", &[&name])
    }

    fn take(&self, helper: &Outline<'_>) -> Result {
        let takes = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let earlier: Option<Vec<u8>> =
            self.0.call("putIfAbsent", takes, &[&helper.name, &helper.bytes])?;
        earlier.map_or(Ok(()), |bytes| require_same(&bytes, helper))
    }
}

impl ClassLoader<'_> {
    /// Whether this loader is there only to verify helpers, for whichever agent.
    pub(crate) fn is_trial(&self) -> Result<bool> {
        Ok(self.class()?.descriptor()? == format!("L{TRIAL_LOADER};"))
    }

    fn define_copy(&self, helper: &Outline<'_>) -> Result {
        // SAFETY: the JVM verifies this loader's classes, and none of them is ever run.
        unsafe { self.env().define_in(Some(self), helper.bytes) }.map(drop)
    }

    fn verify_copy(&self, helper: &Outline<'_>) -> Result {
        // This fails for a name that is not spelled in the one proper way.
        let copy = self.env().resolve(Some(self), &format!("L{};", helper.name), false)?;
        for class in std::iter::successors(copy.superclass(), Class::superclass) {
            if class.name()?.ends_with(".reflect.MagicAccessorImpl") {
                fail!(Refused, "the JVM does not verify a subclass of {}", class.name()?);
            }
        }
        copy.link()?;
        if copy.loader()?.as_ref() != Some(self) || !copy.status()?.contains(ClassStatus::VERIFIED)
        {
            fail!(Refused, "the JVM did not verify it");
        }
        Ok(())
    }
}

impl Class<'_> {
    /// Whether [`Live::define_helpers`] has defined this class, for whichever agent.
    pub(super) fn is_helper(&self) -> Result<bool> {
        let name = self.name()?.replace('.', "/");
        let (Some(vm), None, false) = (self.env().live(), self.loader()?, is_jdks(&name)) else {
            return Ok(false);
        };
        let Some(loaders) = vm.boot_class(TRIAL_LOADER)? else { return Ok(false) };
        Ok(Taken::of(&loaders)?.bytes_of(&name)?.is_some())
    }
}
