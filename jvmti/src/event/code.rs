//! Events about machine code.

use std::ffi::c_void;
use std::ops::Range;

use crate::Live;
use crate::ffi::memory::slice;
use crate::java::{Location, Method};
use crate::quirks::classes::is_being_redefined;
use crate::sys::{self, jvmtiAddrLocationMap, jvmtiCompiledMethodLoadRecordHeader};

/// A method that the JIT compiler has turned into machine code.
pub struct CompiledMethod<'a> {
    method: Method<'a>,
    code: Range<usize>,
    map: &'a [jvmtiAddrLocationMap],
    records: *const jvmtiCompiledMethodLoadRecordHeader,
}

impl<'a> CompiledMethod<'a> {
    /// # Safety
    /// `records` is null, or the list that the JVM lends for `'a` with this method's code.
    pub(crate) unsafe fn new(
        method: Method<'a>,
        code: Range<usize>,
        map: &'a [jvmtiAddrLocationMap],
        records: *const jvmtiCompiledMethodLoadRecordHeader,
    ) -> Self {
        Self { method, code, map, records }
    }

    /// The method that was compiled.
    pub fn method(&self) -> &Method<'a> {
        &self.method
    }

    /// The addresses of the code.
    pub fn code(&self) -> Range<usize> {
        self.code.clone()
    }

    /// Addresses at which the code for a location of the method begins. May be empty.
    pub fn locations(&self) -> Vec<(usize, Location<'a>)> {
        let locate = |entry: &jvmtiAddrLocationMap| {
            (entry.start_address as usize, Location::new(self.method.clone(), entry.location))
        };
        self.map.iter().map(locate).collect()
    }

    /// Addresses in the code with the frames that each stands for: the innermost inlined method
    /// first, and the compiled method last. Empty on a JVM that gives no such records.
    pub fn inlining(&self) -> Vec<(usize, Vec<Location<'a>>)> {
        let (mut sites, mut next) = (Vec::new(), self.records);
        // SAFETY: the records are a list laid out as in jvmticmlr.h, valid during the callback. The
        // compiled code keeps the classes of its inlined methods loaded.
        unsafe {
            while let Some(header) = next.as_ref() {
                let known = header.majorinfoversion == sys::JVMTI_CMLR_MAJOR_VERSION_1;
                if known && header.kind == sys::JVMTI_CMLR_INLINE_INFO {
                    let record = &*next.cast::<sys::jvmtiCompiledMethodLoadInlineRecord>();
                    for site in slice(record.pcinfo, record.numpcs) {
                        let methods = slice(site.methods, site.numstackframes).iter();
                        let frames = methods.zip(slice(site.bcis, site.numstackframes));
                        let frames = frames.map(|(&method, &index)| {
                            // A prologue has a negative index, which would read as "native".
                            let index = index.max(0);
                            Location::new(Method::lent(self.method.env(), method), index.into())
                        });
                        sites.push((site.pc as usize, frames.collect()));
                    }
                }
                next = header.next;
            }
        }
        sites
    }
}

/// A native method and the code that it is about to be bound to.
pub struct NativeBinding<'a> {
    method: Method<'a>,
    address: *mut c_void,
    new_address: &'a mut *mut c_void,
}

/// A redefinition during the event would leave a method that is being registered unbound. So if its
/// class is one that gets redefined, it is registered now. Other agents hear of that once more.
impl Drop for NativeBinding<'_> {
    fn drop(&mut self) {
        let (method, code) = (&self.method, *self.new_address);
        let register = |vm: &Live| {
            let (class, top) =
                (method.class()?, vm.frame(0).map(|it| it.location().method().clone()));
            // One that is bound by its own first call would only be looked up again.
            let is_looked_up =
                top.is_ok_and(|top| top == *method || top.is_native().is_ok_and(|is| !is));
            if is_looked_up || !(is_being_redefined(&class)? || class.redefinitions() > Some(0)) {
                return Ok(());
            }
            // SAFETY: it is the code that the JVM is about to bind this method to.
            unsafe { class.register(&method.name()?, &method.descriptor()?, code) }
        };
        let _ = method.env().live().map(register);
    }
}

impl<'a> NativeBinding<'a> {
    pub(crate) fn new(
        method: Method<'a>,
        address: *mut c_void,
        new_address: &'a mut *mut c_void,
    ) -> Self {
        Self { method, address, new_address }
    }

    /// The method. The JVM cannot yet name the first few that it binds.
    pub fn method(&self) -> &Method<'a> {
        &self.method
    }

    /// The code that the JVM found.
    pub fn address(&self) -> *const c_void {
        self.address
    }

    /// Binds the method to `code` instead. For an application's own native methods,
    /// [`Class::bind_native`](crate::java::Class::bind_native) does this safely.
    ///
    /// # Safety
    /// `code` is an `extern "system"` function with the method's JNI signature. It never unwinds,
    /// and it keeps whatever the JDK assumes about that method.
    pub unsafe fn rebind(&mut self, code: *const c_void) {
        *self.new_address = code.cast_mut();
    }
}
