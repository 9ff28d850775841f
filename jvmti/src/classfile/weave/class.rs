//! A class file, taken apart only as far as its methods' attributes.

use std::borrow::Cow;

use super::annotations::{self, Annotation};
use super::assembler::Local;
use super::code::Code;
use super::constants::Constants;
use super::lines::Wanted;
use super::reader::{Attribute, Reader, narrow, put, put_attributes};
use super::splice;
use super::subject::{Subject, slots};
use super::{MALFORMED, Plan, Result};
use crate::classfile::bytecode::Pool;
use crate::java::{Modifiers, signature};

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
const PARAMETERS: &str = "MethodParameters";

pub(crate) struct ClassFile<'c> {
    /// The magic number and the version.
    head: &'c [u8],
    version: u16,
    pool: Pool<'c>,
    constants: Constants,
    /// All between the pool and the methods.
    middle: &'c [u8],
    this: u16,
    superclass: u16,
    interfaces: Vec<u16>,
    pub(crate) methods: Vec<MethodInfo<'c>>,
    tail: &'c [u8],
    is_changed: bool,
}

pub(crate) struct MethodInfo<'c> {
    /// The flags, and the indices of the name and the descriptor.
    header: [u16; 3],
    pub(crate) name: Cow<'c, str>,
    pub(crate) descriptor: Cow<'c, str>,
    attributes: Vec<Attribute<'c>>,
}

impl MethodInfo<'_> {
    pub(crate) fn modifiers(&self) -> Modifiers {
        Modifiers::from_raw(self.header[0].into())
    }

    /// An old class file need not say so of its initialiser.
    fn is_static(&self) -> bool {
        self.modifiers().contains(Modifiers::STATIC) || self.name == "<clinit>"
    }

    fn attribute(&self, pool: &Pool<'_>, name: &str) -> Option<usize> {
        self.attributes.iter().position(|it| pool.text(it.name).is_some_and(|it| it == name))
    }
}

impl<'c> ClassFile<'c> {
    pub(crate) fn parse(bytes: &'c [u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let head = reader.bytes(8)?;
        let count = reader.u16()?;
        let (pool, middle) = Pool::take(reader.0, count.into());
        if !head.starts_with(&MAGIC) || pool.entries().len() != usize::from(count) {
            return Err(MALFORMED);
        }
        let mut reader = Reader(middle);
        let (_flags, this, superclass) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let interfaces = reader.list(Reader::u16)?;
        let _fields = reader.list(|field| field.bytes(6).and_then(|_| field.attributes()))?;
        let middle = &middle[..middle.len() - reader.0.len()];
        let methods = reader.list(|method| {
            let header = [method.u16()?, method.u16()?, method.u16()?];
            let text = |index| pool.text(index).ok_or(MALFORMED);
            let (name, descriptor) = (text(header[1])?, text(header[2])?);
            Ok(MethodInfo { header, name, descriptor, attributes: method.attributes()? })
        })?;
        let tail = reader.0;
        reader.attributes()?;
        reader.finish()?;
        pool.class(this).ok_or(MALFORMED)?;
        Ok(Self {
            head,
            version: u16::from_be_bytes([head[6], head[7]]),
            pool,
            constants: Constants::after(count),
            middle,
            this,
            superclass,
            interfaces,
            methods,
            tail,
            is_changed: false,
        })
    }

    /// The name as Java spells it.
    pub(crate) fn name(&self) -> String {
        self.pool.class(self.this).unwrap_or_default().replace('/', ".")
    }

    fn index_of(&self, text: &str) -> Option<u16> {
        let is_it = |entry: &&[u8]| entry.first() == Some(&1) && entry[3..] == *text.as_bytes();
        self.pool.entries().iter().position(is_it).map(|index| index as u16)
    }

    /// Those that are kept for run time. The JVM drops the others when it retransforms a class. It
    /// also runs a method whose annotations are malformed, so such a method has none here.
    pub(crate) fn annotations(&self, index: usize) -> Vec<Annotation> {
        let method = &self.methods[index];
        let at = method.attribute(&self.pool, "RuntimeVisibleAnnotations");
        at.and_then(|at| annotations::read(&method.attributes[at].body, &self.pool).ok())
            .unwrap_or_default()
    }

    /// The class and the interfaces that it names as its supertypes, with slashes.
    pub(crate) fn supertypes(&self) -> impl Iterator<Item = Cow<'c, str>> {
        self.interfaces.iter().chain([&self.superclass]).filter_map(|&it| self.pool.class(it))
    }

    fn code_of<'m>(&self, method: &'m MethodInfo<'_>) -> Option<Code<'m>> {
        Code::parse(&method.attributes[method.attribute(&self.pool, "Code")?].body).ok()
    }

    /// Whether exits from these methods could make verification fail. The verifier of old code infers
    /// types, and loads the classes of any two that meet in a variable, as they do at a new handler.
    pub(crate) fn may_need_more_classes(&self, mut chosen: impl Iterator<Item = usize>) -> bool {
        let lacks_frames = |it| self.code_of(it).is_some_and(|code| code.lacks_frames(&self.pool));
        let mixes = |index: usize| {
            let method = &self.methods[index];
            let types = signature::split_method(&method.descriptor).unwrap_or_default().0;
            let mut given = slots(&types, method.is_static(), u16::MAX).unwrap_or_default();
            given.extend((!method.is_static()).then_some(Local(b'L', 0)));
            self.code_of(method).is_some_and(|code| code.mixes_references(&given))
        };
        (self.version < 50 || (self.version == 50 && self.methods.iter().any(lacks_frames)))
            && chosen.any(mixes)
    }

    pub(crate) fn has_parameters(&self) -> bool {
        self.methods.iter().any(|method| method.attribute(&self.pool, PARAMETERS).is_some())
    }

    /// Whether the pool shows that the class had parameter names, and no method has them now.
    pub(crate) fn has_lost_parameters(&self) -> bool {
        self.index_of(PARAMETERS).is_some() && !self.has_parameters()
    }

    /// Gives a method the name, if any, and the flags of each parameter.
    pub(crate) fn set_parameters(&mut self, index: usize, all: &[(Option<String>, u16)]) -> Result {
        let mut body = vec![u8::try_from(all.len()).map_err(|_| MALFORMED)?];
        for (name, flags) in all {
            put(&mut body, &[name.as_ref().map_or(0, |name| self.constants.text(name)), *flags]);
        }
        let name = self.constants.text(PARAMETERS);
        self.constants.check()?;
        narrow(self.methods[index].attributes.len() + 1)?;
        self.methods[index].attributes.push(Attribute { name, body: body.into() });
        self.is_changed = true;
        Ok(())
    }

    /// Has a method call the class `bridge` as `plan` says, with the number `site`, and at `lines` if the
    /// plan has a gate. On failure the method stays as it was.
    pub(crate) fn probe(
        &mut self,
        index: usize,
        bridge: &str,
        site: i32,
        plan: Plan,
        lines: Option<Wanted<'_>>,
    ) -> Result {
        let method = &self.methods[index];
        let at = method.attribute(&self.pool, "Code").ok_or(MALFORMED)?;
        let names = method.attribute(&self.pool, PARAMETERS);
        let subject = Subject {
            pool: &self.pool,
            has_frames: self.version >= 50,
            this: self.this,
            superclass: self.superclass,
            is_static: method.is_static(),
            name: &method.name,
            descriptor: &method.descriptor,
            code: &method.attributes[at].body,
            parameter_names: names.map_or(&[], |at| &method.attributes[at].body),
            lines,
        };
        let code = splice::rewrite(&subject, &mut self.constants, bridge, site, plan);
        self.methods[index].attributes[at].body = self.constants.check().and(code)?.into();
        self.is_changed = true;
        Ok(())
    }

    /// A method's instructions.
    #[cfg(any(test, fuzzing))]
    pub(super) fn code(&self, index: usize) -> Option<&[u8]> {
        self.code_of(&self.methods[index]).map(|it| it.code)
    }

    /// Where each of a method's lines begins, and its number.
    pub(crate) fn lines(&self, index: usize) -> Vec<(usize, u16)> {
        self.code_of(&self.methods[index])
            .and_then(|it| it.lines(&self.pool).ok())
            .unwrap_or_default()
    }

    /// The new class file, if anything was changed.
    pub(crate) fn finish(self) -> Option<Vec<u8>> {
        self.is_changed.then(|| self.to_bytes())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut out = self.head.to_vec();
        put(&mut out, &[self.constants.count]);
        self.pool.entries().iter().for_each(|entry| out.extend(*entry));
        out.extend(&self.constants.added);
        out.extend(self.middle);
        put(&mut out, &[self.methods.len() as u16]);
        for method in &self.methods {
            put(&mut out, &method.header);
            put_attributes(&mut out, &method.attributes);
        }
        out.extend(self.tail);
        out
    }
}
